// The checker's share of splitting a script: it marks the stages that the library can run on chunks, and words the
// split's refusals.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "compiler/check/types/Place.h"
#include "compiler/check/types/Value.h"
#include "compiler/ir/Module.h"
#include "compiler/split/Marks.h"
#include "compiler/split/Part.h"

namespace pipec::checker {

struct Context;

struct Splitting {
  std::vector<std::string> largeInputs;  ///< None if the script stays whole.
  split::Marks marks;
  std::vector<Place> places{1};  ///< For each of the module's lines.
};

/// Whether the array may come from a large input, and stands where a stage on it can be marked.
bool isLarge(const Context& cx, const Array& array);
/// Whether it may be, in a map, one group's row of such an array.
bool isLargeRow(const Context& cx, const Array& array);

/// `count(n)` of the first `n` items are chosen, and number `i` of those is at `index(i)`.
Value markSlice(Context& cx, const Array& items, const Value& count, const Value& index);

/// Means `compute(items)`, which for two arrays end to end must be `merge` of what it is for each.
Value markSummary(Context& cx, const Array& items, const Value& compute, const Value& merge);

/// Means `group(items)`. `merge` joins two arrays of keys, and `locate` finds the second's in the first.
Value markChunkGroups(Context& cx, const Array& items, const Value& group, const Value& merge, const Value& locate);

/// That part of the checked module. Throws `std::invalid_argument` if a large input is no array of the script's.
ir::Module splitModule(Context& cx, Part part);

}  // namespace pipec::checker
