// `Accumulate`s by atomic instructions, which send each position to the same slot. They go into tables in shared memory
// while the slots fit, and otherwise into the results.
#pragma once

#include "compiler/codegen/Slots.h"
#include "compiler/codegen/gpu/NarrowCounts.h"
#include "compiler/codegen/gpu/Span.h"

namespace pipec::codegen {

class AtomicSlots {
 public:
  /// Every thread must call, and a barrier must follow. So many `sharers` take about `maxBytes` at most, and the block
  /// has at most `positions` positions.
  AtomicSlots(GpuEmitter& k, const Evaluator& scope, const ir::Block& accumulates, int64_t maxBytes, int64_t sharers,
              Value positions, const Tuning& tuning);

  void add(Span::Items items) const;
  /// Adds the tables to the results. Every thread must call, after a barrier.
  void flush() const;

 private:
  /// One `Accumulate`'s cells.
  struct Table {
    Table(const Evaluator& scope, const ir::Stmt& stmt);

    /// What a cell holds at first, and which `fields` there are.
    Values blank() const;
    void add(Value cell, Value item) const;
    Value get(Value cell) const;
    void addToResult(Value slot, Value item) const;

    Slots slots;
    ir::Op op;
    Value identity;
    /// Counts are kept in 32 bits, for which shared memory has faster instructions. Other sums of 64 bits are kept in
    /// two halves, since it adds them only by a retry loop.
    bool counts, isHalved;
    FieldArrays cells;
  };

  void addToTables(const Span::Item& item) const;
  void addToResults(const Span::Item& item) const;
  /// Gives `add` each table whose guard holds, with its item.
  void forEachTaker(const Span::Item& item, const std::function<void(const Table&, Value)>& add) const;
  void flushCells(Value number, Value slot) const;

  GpuEmitter& k_;
  std::vector<Table> tables_;
  Value count_;
  Value spare_;  ///< A lone table's cell for items without a slot, which costs less than a branch.
  Value fits_;
  /// Spare room holds up to 32 copies of each slot, side by side, so that the lanes of a warp use different banks.
  Value copies_;
  std::optional<NarrowCounts> narrow_;
  /// Where the slots do not fit, a cell belongs to the first slot that asks for it. That is likely to be a frequent
  /// one, for which all blocks would otherwise queue.
  int ownerBits_ = 0;
  Pointer owners_;
  Value hasOwners_;
};

}  // namespace pipec::codegen
