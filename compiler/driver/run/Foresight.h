// What a plan shows of an output's length before any run, which lets Dask know the sizes of its chunks.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/plan/Plan.h"

namespace pipec::driver {

struct Foresight {
  std::optional<int64_t> word;
  /// If it is always the first word of one of the inputs that were listed, those among which it is chosen.
  std::set<std::string> oneOf;
};

/// Of a leaf of a named output, from the words of the first leaves of some inputs. An array's first is its length.
Foresight foresee(const rt::Plan& plan, const std::string& output, size_t leaf,
                  const std::map<std::string, std::vector<int64_t>>& inputs);

}  // namespace pipec::driver
