// The code that a row runs before some statement, and how work that is lifted out of the row gets its values.
#pragma once

#include <functional>
#include <unordered_set>

#include "compiler/passes/Views.h"

namespace pipec::passes::lift {

/// Emits what stands for a lifted statement's results, in a copy of the row's code.
using Replacement = std::function<ir::Values(ViewReader& row)>;

/// Some of a row's values, without the rest of its code. The row's checks are taken to have passed.
struct Captures {
  ir::Value row;
  ir::Values checked;
  ir::Values stored;
  ir::Values buffers;  ///< For `stored`.
  ir::Block recomputed;

  /// Makes `scope` know the values of the row with that number.
  void bindIn(ViewReader& scope, ir::Builder& builder, ir::Value number) const;
};

class RowCode {
 public:
  /// `row` is the row's number in the statements.
  RowCode(ir::Builder& builder, ir::Value rows, ir::Value row, ir::Block statements);

  ir::Builder& builder() const { return *b_; }
  ir::Value rows() const { return rows_; }
  ir::Value row() const { return row_; }
  bool hasChecks() const { return ir::effectsOf(statements_).fails; }
  bool defines(ir::Value value) const { return own_.contains(value); }
  /// Whether it is cheaper to store the value for each row than to compute it for each item.
  bool isCostly(ir::Value value) const { return costly_.contains(value); }

  /// The same code, for no rows at all unless the condition holds.
  RowCode onlyIf(ir::Value condition) const;
  /// The same code, followed by what `fill` emits.
  RowCode extended(const std::function<void()>& fill) const;
  /// Emits a pass over the rows that runs the code, checks included, and then `fill`.
  ir::Values pass(const std::function<ir::Values(ViewReader& row)>& fill,
                  std::optional<ir::Pass::Team> team = {}) const;
  /// Emits a pass that stores whichever of the values, and of those that they need, are costly.
  Captures capture(const ir::Values& values) const;

 private:
  ir::Builder* b_;
  ir::Value rows_;
  ir::Value row_;
  ir::Block statements_;
  std::unordered_set<ir::Value> own_, costly_;
  ir::Values checked_;
};

}  // namespace pipec::passes::lift
