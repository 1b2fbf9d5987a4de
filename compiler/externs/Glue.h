// The C++ that holds a CUDA function to its declaration in the script, and gives it plain parameters.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/ir/Extern.h"

namespace pipec::externs {

struct Glue {
  /// Takes each leaf of a function's arguments by itself, and gives those of its result in one struct.
  static constexpr std::string_view kFunction = "pipe_function";
  /// What NVRTC calls the file that those lines are in.
  static constexpr std::string_view kFile = "pipec-glue";

  std::string text;
  /// By line, from 1: how the CUDA source disagrees with the declaration, if that line does not compile.
  std::vector<std::string> complaints;
};

/// To follow the CUDA source.
Glue glueFor(const ir::Extern& declared);

/// The headers of the host that CUDA files often include. NVRTC has most of what they declare built in.
std::vector<Source> hostHeaders();

}  // namespace pipec::externs
