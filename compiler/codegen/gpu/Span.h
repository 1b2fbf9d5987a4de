// One thread's positions in a span, with the values of the pass's body at each.
#pragma once

#include <vector>

#include "compiler/codegen/Serial.h"
#include "compiler/codegen/gpu/Schedule.h"

namespace pipec::codegen {

/// Whether the whole span from `start` is in the pass's interior, with every stream dense and aligned.
Value isInterior(const Prologue& prologue, const Schedule& schedule, Value start);

class Span {
 public:
  struct Item {
    Evaluator values;
    Value active;  ///< Whether the position is below the pass's length.
  };

  /// Takes `rows` rows from `start`, and loads their streams. `interior` is the same for the whole warp, and is either
  /// what `isInterior` gave or a constant, in which case only the code for that case is made.
  Span(GpuEmitter& k, const Prologue& prologue, const Schedule& schedule, Value start, int rows, Value interior);

  int rows() const { return rows_; }
  /// A run's items.
  std::span<Item> row(int row) {
    return std::span(items_).subspan(static_cast<size_t>(row) * schedule_.run, schedule_.run);
  }
  std::span<Item> items() { return items_; }

  /// Runs a phase's statements, except the positional ones.
  void compute(Item& item, int phase) const;
  /// Does a `Store` for every item, straight to its place.
  void store(const ir::Stmt& stmt);

 private:
  Value runStart(int row) const;
  Values loadRuns(const Stream& stream) const;
  Values loadItems(const Stream& stream) const;

  GpuEmitter& k_;
  const Evaluator& scope_;
  const Schedule& schedule_;
  Value first_;
  int rows_;
  Value interior_;
  std::vector<Item> items_;
};

}  // namespace pipec::codegen
