// A function or a kernel that a script takes from a file of CUDA or PTX.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/syntax/Source.h"
#include "runtime/values/Type.h"

namespace pipec::ir {

struct Extern {
  /// What a `Launch` has for a parameter.
  enum class Role : uint8_t {
    Scalar,   ///< Its value. A function has only these, one for each leaf.
    Input,    ///< A buffer.
    Output,   ///< The number of items of a new buffer.
    Updated,  ///< A buffer, of which the kernel gets a copy to write.
  };

  struct Parameter {
    std::string name;
    rt::Type type;  ///< Of a buffer, its item's.
    Role role = Role::Scalar;
  };

  /// What has been made of it for one GPU.
  struct Code {
    /// Of a function: inline assembly from 32-bit words to others. Of a kernel: the name of its entry.
    std::string text;
    std::string definitions;  ///< The PTX that this needs outside any kernel.
    std::string version;      ///< Of that PTX.
    bool isHarmless = false;  ///< Whether a function only computes, with no loop.
    int64_t instructions = 0;
  };

  std::string name;           ///< In the script.
  std::string symbol;         ///< In the file.
  std::vector<Source> files;  ///< That one, and all that it includes.
  std::vector<Parameter> parameters;
  std::optional<rt::Type> result;  ///< A kernel has none.
  std::string script;              ///< Where it is declared.
  Position position;
  std::optional<Code> code;
};

using ExternPtr = std::shared_ptr<const Extern>;

}  // namespace pipec::ir
