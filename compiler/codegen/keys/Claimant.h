// One thread's part in a `Claim`, on any device.
#pragma once

#include "compiler/codegen/Evaluator.h"

namespace pipec::codegen {

class Claimant {
 public:
  /// `scope` knows the statement's results and all that its regions capture. No position from `length` on is claimed.
  Claimant(const Evaluator& scope, const ir::Stmt& stmt, Value length);

  /// `items` positions at a time, `spacing` apart, from `first` on and then from each `step` further, below `end`.
  struct Share {
    Value first, end, step;
    int64_t items, spacing;
  };

  /// Stops at a position that finds no slot. `copy` is memory that starts as zeros and gathers what is seen of the
  /// table.
  void claim(const Share& share, std::optional<Pointer> copy = {}) const;
  /// The same for all positions from `first` to `end`, on a CPU. It hashes a batch of them before it probes for any,
  /// which lets the processor overlap several of each.
  void claimByBatches(Value first, Value end, int64_t batch) const;

  Value length() const { return length_; }
  Value slots() const { return table_.capacity; }

 private:
  struct Entry {
    Value position, start, word;
    Value held;  ///< What the slot at the start held a moment ago.
  };

  Entry entryAt(Value position, Pointer seen) const;
  /// Gives whether the entry found a slot.
  Value settle(const Entry& entry, std::optional<Pointer> copy) const;
  /// For a slot that seemed free: what it holds once the entry has tried to take it.
  Value take(const Entry& entry, Value slot, std::optional<Pointer> copy) const;
  /// Whether a word that matches the entry's is of its key. If so, the slot keeps the lesser.
  Value join(const Entry& entry, Value slot, Value held, std::optional<Pointer> copy) const;

  const Evaluator& scope_;
  Emitter& k_;
  const ir::Claim& node_;
  Column table_, owners_, places_;
  Value length_;
};

}  // namespace pipec::codegen
