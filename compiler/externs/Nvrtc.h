// NVIDIA's compiler of CUDA C++, which is opened when a script first needs it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/syntax/Source.h"

namespace pipec::externs {

/// The library that would be opened now, or empty if there is none.
std::string nvrtcPath();

struct NvrtcResult {
  std::optional<std::string> ptx;
  std::string log;
  std::string kernel;  ///< The entry's name in the PTX.
};

/// For that architecture, or the newest before it that the library knows. A header's path is the name by which it is
/// included. `kernel` is empty, or names one in C++. Throws `backend::MissingToolkit`.
NvrtcResult runNvrtc(const Source& program, std::span<const Source> headers, const std::string& kernel, int arch);

}  // namespace pipec::externs
