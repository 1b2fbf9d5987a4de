// One worker's share of a pass over rows (see ir/RowPass.h). A worker is a warp, or a block on the CPU.
//
// Rows are laid along a line, on which each takes its length and a little more, and the line is divided evenly. A row
// belongs to the worker in whose stretch it starts. A long row with one shared pass is instead cut at the stretches'
// ends, and the worker that finishes its part last joins the parts, in order, and runs the rest of the row's code.
#pragma once

#include "compiler/codegen/Mailboxes.h"
#include "compiler/codegen/Monoid.h"
#include "compiler/codegen/RowRun.h"

namespace pipec::codegen {

/// How finely work is divided, in items.
struct RowGrain {
  int64_t leastShare;
  int64_t longestUncut;
  /// The workers run in this many waves, which evens out stretches that are slower than their length suggests. Only the
  /// first has work unless all would get `leastShareOfWaves`.
  int64_t waves = 1;
  int64_t leastShareOfWaves = 0;
};

class RowShare {
 public:
  /// Where a row lies on the line. Its length is about `extent`.
  struct Place {
    Value at, extent;
  };

  /// The positions of a shared pass that this worker runs.
  struct Part {
    Value from, to;
  };

  /// The workers that run parts of a row.
  struct Crew {
    Value first, count;
  };

  RowShare(const Prologue& prologue, Value worker, Value workers, RowGrain grain);

  bool mayCut() const { return cutAbove_.has_value(); }
  /// For each worker: words that must start as zero and are left so, and other words.
  int64_t zeroedWords() const { return mayCut() ? 1 : 0; }
  int64_t scratchWords() const { return 2 * stateWords_; }

  /// The worker's stretch, and the whole line's length.
  Value low() const { return low_; }
  Value high() const { return high_; }
  Value total() const { return total_; }
  Value hasWork() const;
  /// A scope with those of a row's values, whose code must be harmless.
  Evaluator evaluate(Value row, const ir::Values& values) const;
  /// Takes any row up to and including the number of rows.
  Value positionOf(Value row) const;
  Place placeOf(Value row) const;

  /// The worker's first row and the one after its last, from the first rows that start at or after `low` and `high`.
  /// If the starts decrease, every row still falls to some worker, whose run of the row's checks reports it.
  std::pair<Value, Value> rowsBetween(Value atLow, Value atHigh) const;
  /// Whether to go on after rows that were about so long. Looks for a failure now and then, since rows with wrong
  /// starts can add up to any length.
  Value goesOnAfter(Value extent) const;

  Value isCut(const Place& place) const;
  Part partOf(const Place& place, Value length) const;
  /// Whether other workers have parts of the row.
  Value isSplit(const Place& place) const;
  Crew crewOf(const Place& place) const;
  /// Hands in this worker's part of a split row, from one thread. True for the last of the crew to do so.
  Value handIn(const Crew& crew, const Values& state) const;
  /// The parts from `first` up to `end`, combined.
  Values collect(const Crew& crew, const Monoid& monoid, Value first, Value end) const;

 private:
  Value startOf(Value row) const;
  Value boxOf(const Crew& crew, Value worker) const;

  Emitter& k_;
  const Prologue& prologue_;
  ir::Value start_;
  int64_t stateWords_ = 0;
  Value worker_, workers_, base_, total_, share_, low_, high_;
  std::optional<Value> cutAbove_;
  Var sinceLook_;
};

}  // namespace pipec::codegen
