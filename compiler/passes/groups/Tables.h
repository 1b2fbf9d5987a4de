// A reduction of every row, as `Accumulate`s over the items in input order.
#pragma once

#include "compiler/ir/Monoid.h"
#include "compiler/ir/Rewriter.h"
#include "compiler/passes/groups/KeySlots.h"
#include "compiler/passes/groups/Readers.h"

namespace pipec::passes::groups {

class Tables {
 public:
  Tables(const ir::Module& module, const Reduction& reduction);

  /// How many groups one pass over the items can fill, unless it is any number.
  std::optional<int64_t> slots() const { return slots_; }

  using ItemCode = std::function<void(ir::Value slot, const ir::Values& item)>;
  /// Gives a buffer for each result of the reduction, by group. `enter` makes `scope` know the values of the
  /// reduction's body for an item.
  ir::Values fill(ir::Builder& builder, ir::Rewriter& scope, const KeySlots& keys, const ItemCode& enter) const;

 private:
  /// `Combine`s that are done by one `Accumulate`. All that atomic instructions cannot do share one, and with it the
  /// search for lanes that meet in a slot.
  using Combines = ir::Block;

  ir::Values fillAtomically(ir::Builder& b, const ir::Rewriter& scope, const KeySlots& keys,
                            const ItemCode& enter) const;
  ir::Values fillInRounds(ir::Builder& b, ir::Rewriter& scope, const KeySlots& keys, const ItemCode& enter) const;

  bool isRanked(const ir::Stmt* stmt) const { return reduction_.ranks.contains(stmt); }
  ir::Values identityOf(ir::Builder& b, const ir::Rewriter& scope, const Combines& table) const;
  ir::Values itemsOf(ir::Builder& b, const ir::Rewriter& scope, const Combines& table) const;
  ir::Region operatorOf(ir::Builder& b, ir::Rewriter& scope, const Combines& table) const;
  ir::Algebra algebraOf(const Combines& table) const;
  /// Gives a buffer for each result of the reduction, for `count` groups from `first` on.
  ir::Values accumulate(ir::Builder& b, ir::Rewriter& scope, const KeySlots& keys, const ItemCode& enter,
                        ir::Value first, ir::Value count) const;

  const Reduction& reduction_;
  std::vector<Combines> tables_;
  std::optional<int64_t> slots_;
};

}  // namespace pipec::passes::groups
