// What the checker tells the split about the stages whose code does not show how they run on chunks.
//
// Such a stage leaves no code in the module. Its results are the leaves of a made-up input, which its mark explains.
#pragma once

#include <map>
#include <variant>
#include <vector>

#include "compiler/ir/Node.h"

namespace pipec::split {

/// How a value that may hold arrays passes from one part to another.
struct Carrier {
  rt::Type type;
  ir::Region store;  ///< From the value's leaves to those of an output.
  ir::Region load;   ///< From an input's leaves to those of the value.
};

/// Some of the items in their order, chosen by position alone.
struct Slice {
  ir::Region count;  ///< How many are chosen from the first so many.
  ir::Region index;  ///< Where the one with that number is.
};

/// A small value, which for the whole array follows from those for its chunks.
struct Summary {
  ir::Region compute;  ///< From an array.
  ir::Region merge;    ///< From the values for two neighbouring stretches.
  Carrier carrier;
};

/// An array of `(key, row)`, in key order. Its leaves are those of the keys, then the rows' lengths, then their
/// columns.
struct Groups {
  ir::Region compute;  ///< From an array.
  ir::Region merge;    ///< From two arrays of keys to their union.
  ir::Region locate;   ///< From two arrays of keys to a view of where the second's are in the first, or -1.
  Carrier keys, items;
};

struct Mark {
  std::variant<Slice, Summary, Groups> stage;
  ir::Values source;    ///< The length and the columns of the array that it works on.
  ir::Values captured;  ///< What else its regions use.
};

/// Both by index among the module's inputs.
struct Marks {
  std::vector<uint32_t> large;
  std::map<uint32_t, Mark> stages;

  const Mark* find(const ir::Stmt& stmt) const {
    const auto* input = stmt.as<ir::Input>();
    const auto found = input ? stages.find(input->input) : stages.end();
    return found == stages.end() ? nullptr : &found->second;
  }
};

}  // namespace pipec::split
