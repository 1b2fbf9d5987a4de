// Merging from any point, after Odeh, Green, Mwassi, Shmueli and Birk, "Merge Path: Parallel Merging Made Simple"
// (2012). Positions are kept within their runs by arithmetic alone, so a broken comparator only gives a wrong order.
#pragma once

#include "compiler/codegen/gpu/GpuEmitter.h"
#include "compiler/codegen/sort/Items.h"

namespace pipec::codegen {

/// Gives the item at a position.
using Reader = std::function<Values(Value)>;

/// Two sorted runs side by side, whose merge takes up the same positions. These are signed, and of one type.
struct Runs {
  Value first, middle, end;

  /// Runs of `width` items from `first` on, cut short at `length`.
  static Runs at(Value first, Operand width, Value length);

  /// Where the right run stands when the merge is at `position` and the left run at `left`.
  Value rightAt(Value position, Value left) const { return middle + (position - left); }
  /// The least and the most that the left run can have reached when the merge is at `position`.
  Value leastLeftAt(Value position) const { return max(first, position - (end - middle)); }
  Value mostLeftAt(Value position) const { return min(position, middle); }
};

/// Where the left run stands when the merge is at `position`, which is from `runs.first` to `runs.end`.
Value findLeft(const Order& order, const Reader& read, const Runs& runs, Value position);

/// The same in a fifth of the steps and with six times the loads. Every lane of the warp must call, with one position.
Value findLeftInWarp(GpuEmitter& k, const Order& order, const Reader& read, const Runs& runs, Value position);

/// One thread's walk along a merge. Of equal items, the left run's come first.
class Merger {
 public:
  /// `read` may give anything from `runs.end` on, and is asked for one position further with each step past it.
  Merger(const Order& order, Reader read, const Runs& runs, Value position);

  /// Unspecified past the end.
  Values next() const;

 private:
  const Order& order_;
  Reader read_;
  Runs runs_;
  Var left_, right_;
  Vars leftItem_, rightItem_;
};

}  // namespace pipec::codegen
