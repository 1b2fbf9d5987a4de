// One thread's positions in a span, with the values of the pass's body at each.
#pragma once

#include <span>
#include <vector>

#include "compiler/codegen/Serial.h"
#include "compiler/codegen/gpu/Schedule.h"

namespace pipec::codegen {

/// Whether `count` positions from `start`, a whole number of spans, are all in the pass's interior.
Value isInterior(const Prologue& prologue, const Schedule& schedule, Value start, Operand count);

class Span {
 public:
  struct Item {
    Evaluator values;
    Value active;  ///< Whether the position is below the pass's length.
  };

  using Items = std::span<const Item>;

  enum class Extent : uint8_t {
    Interior,  ///< All the stripes of a span for which `isInterior` holds.
    Stripe,    ///< One stripe, anywhere.
  };

  /// Takes the positions from `start`, and loads their streams.
  Span(GpuEmitter& k, const Prologue& prologue, const Schedule& schedule, Value start, Extent extent);

  int stripes() const { return interior_ ? schedule_.stripes : 1; }
  /// A run's items.
  std::span<Item> stripe(int stripe) {
    return items().subspan(static_cast<size_t>(stripe) * schedule_.run, schedule_.run);
  }
  std::span<Item> items() { return items_; }

  /// The whole warp must call. Whether the late loads seem to touch most of their cache lines.
  Value keepsMany() const;

  /// Runs a phase's statements, except the positional ones.
  void compute(Item& item, int phase) const;
  /// Does a `Store` for every item, straight to its place.
  void store(const ir::Stmt& stmt);

 private:
  /// From the thread's first position.
  int64_t offsetOf(size_t item) const;
  void comparePositions();
  /// Of the streams that are `late`, or of the others.
  void loadStreams(bool late);
  Values loadInterior(const Stream& stream, bool aligned, bool late) const;
  void loadLate(const LateLoads& late);

  GpuEmitter& k_;
  const Evaluator& scope_;
  const Schedule& schedule_;
  Value first_;
  bool interior_;
  std::vector<Item> items_;
  Values kept_;  ///< For each item, if there are late loads.
};

}  // namespace pipec::codegen
