// Merging from any point, after Odeh, Green, Mwassi, Shmueli and Birk, "Merge Path: Parallel Merging Made Simple"
// (2012). Positions are kept within their runs by arithmetic alone, so a broken comparator is safe. It loses items
// only if one walk does not end where the next begins, and that is checked.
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

/// Where the items of two runs lie, each at its position.
struct RunSources {
  InputItems left, right;

  static RunSources in(const FieldArrays& table) { return {InputItems::dense(table), InputItems::dense(table)}; }
  Values get(const Runs& runs, Value position) const {
    return select(position < runs.middle, left, right).get(position);
  }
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
  /// Where the left run stands.
  Value left() const { return left_.get(); }

 private:
  const Order& order_;
  Reader read_;
  Runs runs_;
  Var left_, right_;
  Vars leftItem_, rightItem_;
};

/// Walks from `first` to `end`, and writes those positions of `to`.
void mergeStretch(const Order& order, const Reader& read, const FieldArrays& to, const Runs& runs, Value first,
                  Value end);

/// Finds out whether the walks of a block's neighbouring threads meet. Positions are `i32`s.
class Seams {
 public:
  Seams(GpuEmitter& k, const Order& order);

  /// Says where the thread's walk starts. A barrier must pass before `check`, and another before the next `mark`.
  void mark(const Merger& merger) const;
  /// The thread's walk has reached `position`, with the left run at `left`.
  void check(const Runs& runs, Value position, Value left) const;
  void expect(Value holds) const { closed_.set(closed_.get() & holds); }
  /// Fails the run if any did not. A branch any sooner would keep the merge's loads apart.
  void report() const {
    order_.require([&] { return closed_.get(); });
  }

 private:
  GpuEmitter& k_;
  const Order& order_;
  Pointer starts_;
  Var closed_;
};

}  // namespace pipec::codegen
