// Several rows that one block sorts side by side. Each has threads of its own, so it takes only as many rounds of
// merges as its length needs, wherever it lies in the tile.
#pragma once

#include "compiler/codegen/sort/GpuSorts.h"
#include "compiler/codegen/sort/MergePath.h"

namespace pipec::codegen {

/// A thread's part in the sort of a row. All are `i32`s.
struct Seat {
  Value firstThread;  ///< Of those that the row has: one for each run of `itemsPerThread` items.
  Value length;       ///< Of the row. Zero for a thread without one.
  Value place;        ///< How many items the tile's earlier rows have.
};

/// Every thread must call every method, in order.
class RowTile {
 public:
  /// `order` is that of the thread's row. `read` gives an item of that row, and is asked only for real ones.
  RowTile(GpuEmitter& k, const Order& order, TileShape shape, const Seat& seat, const Reader& read);

  /// `longest` is the greatest of the rows' lengths. Without `merges`, none needs two threads.
  void sort(Value longest, bool merges) const;
  /// Lays the rows' `count` items end to end. Has one barrier; another must pass before a tile is sorted again.
  void store(const FieldArrays& to, Value count) const;

 private:
  std::vector<Values> held() const;
  void hold(const std::vector<Values>& items) const;
  void sortRunByKey(Value rounds) const;
  void sortRunByComparison(Value rounds) const;
  void merge(Value threadsPerRun) const;

  GpuEmitter& k_;
  const Order& order_;
  TileShape shape_;
  Seat seat_;
  Value thread_;
  Value skipped_;  ///< How many of the row's items earlier threads hold.
  Value real_;     ///< The thread's items from this one on are not the row's.
  std::vector<Vars> held_;
  FieldArrays shared_;
  Seams seams_;
};

}  // namespace pipec::codegen
