// What the CPU and the GPU share of `Accumulate`s: a block gathers into private tables, and then adds them to the
// result.
#pragma once

#include "compiler/codegen/Evaluator.h"

namespace pipec::codegen {

/// A pass's `Accumulate`s that are done by atomic instructions, or the others.
ir::Block accumulatesOf(const ir::Module& module, const ir::Region& body, bool atomic);

/// Divides `Accumulate`s into sets that send each position to the same slot of equally many.
std::vector<ir::Block> bySlot(const ir::Block& accumulates);

/// An `Accumulate`'s result, and what may be known about it.
struct Slots {
  Slots(const Evaluator& scope, const ir::Stmt& stmt);

  /// Whether an item is sent to a slot that exists.
  Value takes(const Evaluator& item) const { return item[node.guard] & isWithin(item[node.index], count); }
  Values combine(const Values& left, const Values& right) const { return scope.apply(node.op, join(left, right)); }

  const Evaluator& scope;
  const ir::Accumulate& node;
  FieldArrays result;
  Value count;
  std::optional<int64_t> constantCount;
  int64_t mostCount;  ///< That a table has room for.
};

/// Lays out a table for each `Accumulate` that is not atomic, end to end in one stretch of memory.
class TablePool {
 public:
  TablePool(const Evaluator& scope, const ir::Region& body);

  /// The most that the tables of such a body take, without their padding.
  static int64_t bytesFor(const ir::Module& module, const ir::Region& body);

  const std::vector<Slots>& members() const { return members_; }
  /// A multiple of 8.
  int64_t bytes() const { return bytes_; }
  /// A member's table in the pool at that address.
  FieldArrays tableOf(const Slots& member, Pointer pool) const;

 private:
  std::vector<Slots> members_;
  std::vector<Values> offsets_;
  int64_t bytes_ = 0;
};

}  // namespace pipec::codegen
