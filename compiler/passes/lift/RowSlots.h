// The buffers that each row's `Store` or `Accumulate` writes into, laid end to end.
#pragma once

#include "compiler/passes/lift/FlatRows.h"

namespace pipec::passes::lift {

class RowSlots {
 public:
  /// Emits a pass that lays out `into`, which are columns of the row's code with `count` items.
  RowSlots(const RowCode& code, const ir::Stmt& pass, ir::Value count, const ir::Values& into);

  /// The values of the row's code that `redirect` needs.
  ir::Values captured() const { return {flat_.lengths().length, flat_.lengths().start}; }
  /// Turns a copy of a `Store` or an `Accumulate` from the row's own slots to those of all rows.
  void redirect(const ViewReader& row, ir::Node& node) const;
  ir::Value partOf(const ViewReader& row, ir::Value buffer) const { return flat_.partOf(row, buffer); }

 private:
  FlatRows flat_;
  ir::Values buffers_;
};

/// For each statement of the pass that has an `into`.
std::map<const ir::Stmt*, RowSlots> slotsOf(const RowCode& code, const ir::Stmt& pass);

}  // namespace pipec::passes::lift
