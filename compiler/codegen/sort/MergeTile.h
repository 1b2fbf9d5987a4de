// The share of a merge sort that one block holds in shared memory.
#pragma once

#include "compiler/codegen/sort/GpuSorts.h"
#include "compiler/codegen/sort/MergePath.h"

namespace pipec::codegen {

/// Sorts the first `count` of one thread's items, stably.
std::vector<Values> sortInRegisters(const Order& order, std::vector<Values> items, Value count);

/// Each thread works on consecutive positions, which are `i32`s. Every thread must call every method; each leaves the
/// tile ready for all threads to read.
class MergeTile {
 public:
  /// It holds the first of `items` items, as many as fit. That number is a positive `i64`.
  MergeTile(GpuEmitter& k, const Order& order, TileShape shape, Value items);

  void load(const Reader& read) const;
  void sort() const;
  /// Sorts items that the threads hold, and gives each its share of the result.
  std::vector<Values> sortHeld(std::vector<Values> held) const;
  /// Fills the tile with the merge of two runs of `from`, from `start` on. The left run stands at `left` there, and at
  /// `nextLeft` where the tile ends, unless the merge ends there too.
  /// If it `checks`, it gives in some thread whether those runs are out of order.
  Value loadMerged(const RunSources& from, const Runs& runs, Value start, Value left, Value nextLeft,
                   bool checks = false) const;
  void store(const FieldArrays& to) const;

 private:
  Value striped(int64_t i) const { return thread_ + (i * shape_.threads); }
  /// `runs` are those that the thread's own positions lie in.
  void merge(const Runs& runs) const;
  /// Sorts the tile, from each thread's own items.
  void sortFrom(std::vector<Values> held) const;
  std::vector<Values> ownItems() const;
  /// Whether one of the thread's items is below the one before it, apart from that at `middle`.
  Value hasDisorder(Value middle) const;
  void putBack(const std::vector<Values>& held) const;

  GpuEmitter& k_;
  const Order& order_;
  TileShape shape_;
  Value count_, thread_, own_;
  FieldArrays items_;
  Seams seams_;
};

}  // namespace pipec::codegen
