// Those of the compiler's options on which the checker's IR depends.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "compiler/syntax/Source.h"

namespace pipec::checker {

class Survey;

/// How the caller holds arrays whose types leave that open. No result depends on it.
struct Layouts {
  /// Inputs whose rows have one length: `NAME` for all the rows in one, `NAME:N` for those whose offsets would be its
  /// leaf N, and `*` for all in each array of arrays.
  std::vector<std::string> evenInputs;
  /// N-D inputs with a step for each dimension: `NAME:D`, where the step of dimension D is 1. Such an input is a tuple
  /// of its memory, as an array, and then the length and the step of each dimension.
  std::vector<std::string> stridedInputs;
  /// Arrays whose items are or hold texts from a dictionary: `NAME:N:T`, for those whose offsets would be its leaf N.
  /// The input has an integer of type T in place of such a text, and the next inputs are the dictionaries.
  std::vector<std::string> codedInputs;
  bool evenOutputs = false;  ///< Whether an output's rows have a width in place of offsets, if they provably can.

  auto operator<=>(const Layouts&) const = default;
};

struct Options {
  bool fastMath = false;
  bool debug = false;                         ///< Adds `ir::DebugTest`s.
  std::vector<std::string> largeInputs = {};  ///< Those that are to come in chunks, if the script is to be split.
  std::vector<std::string> params = {};       ///< Each `name=value`.
  Layouts layouts = {};
  /// Reads a file that the script names, and throws `std::system_error` if it cannot.
  std::function<Source(const std::string& path)> read = [](const std::string& path) { return readSource(path); };
  Survey* survey = nullptr;
};

}  // namespace pipec::checker
