// What can be told about the rows' lengths before they are laid end to end.
#pragma once

#include "compiler/passes/lift/RowCode.h"

namespace pipec::passes::lift {

/// More items than any run can store or visit, with room to add to them.
constexpr int64_t kCountlessItems = int64_t{1} << 60;

struct RowLengths {
  ir::Value length;  ///< In the row's code.
  ir::Value total;   ///< At least `kCountlessItems`, unless it fits.
  ir::Value fits;    ///< Whether an `i64` can count the items. Rows with a width count as whole.
  ir::Value longest;

  /// If there is one, all rows have this length, but for a last one that may be shorter.
  ir::Value width;
  /// If there is one, a value of the row's code that grows by each row's length, as an offset does. It starts at
  /// `base`.
  ir::Value start;
  ir::Value base;
};

/// Emits a pass over the rows, unless they have a width and their checks can wait. `user` is the statement that walks
/// each row, among whose inputs the `start` is sought.
RowLengths measure(const RowCode& code, ir::Value length, const ir::Stmt& user);

}  // namespace pipec::passes::lift
