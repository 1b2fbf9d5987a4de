// A function of a script that other people's kernels call.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/ir/Module.h"

namespace pipec::ir {

struct Export {
  static constexpr int64_t kWarp = 32, kMostThreads = 1024;
  static constexpr int64_t kMostItemsPerThread = 64;
  /// A tree of so many floats takes all the roundings that Sums.h allows.
  static constexpr int64_t kMostItems = 1 << 14;

  /// Each thread has a run of an array's items if that comes out even, and otherwise they all have all of them.
  static constexpr int64_t itemsPerThread(int64_t length, int64_t threads) {
    return length % threads == 0 ? length / threads : length;
  }

  struct Alias {
    std::string name;
    rt::Type type;
  };

  std::string name;
  int64_t threads;  ///< That call it together: one, a warp, or a block.
  Module module;    ///< With an input for each parameter, and one output. Their arrays have constant lengths.
  std::vector<Alias> aliases;  ///< The script's names for types.
  std::string script;          ///< Where it is defined.
  Position position;
};

}  // namespace pipec::ir
