// Small maps and passes that reduce a large array at each position, as the sums of a matrix's columns do. Each such
// reduction becomes a field of the state with an entry for each position.
#pragma once

#include "compiler/split/Context.h"

namespace pipec::split {

class Across {
 public:
  explicit Across(Context& cx) : cx_(cx) {}

  /// For a map or a pass of the unsplit program that reads chunks, and whose own positions are not those of any.
  ir::Values emit(const ir::Stmt& stmt);

 private:
  /// The same statement, with the views that stand between it and the chunks inlined.
  const ir::Stmt& exposed(const ir::Stmt& stmt);

  Context& cx_;
  /// The code of views whose rows cross the chunks, as those of a transpose do. It is left to their readers.
  std::unordered_map<ir::Value, const ir::Stmt*> deferred_;
};

}  // namespace pipec::split
