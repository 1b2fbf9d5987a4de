// One thread's running states, and the narrow form in which it adds a few floats at a time (ir/Sums.h).
#pragma once

#include <map>

#include "compiler/codegen/Monoid.h"

namespace pipec::codegen {

/// The narrow form of the states of some `Combine`s, joined end to end. It refers to `scope`.
class Narrow {
 public:
  Narrow(const Evaluator& scope, ir::Block combines);

  Values from(const Values& wide) const;
  Values widen(const Values& narrow) const;
  /// A wide state that is exactly its narrow form.
  Values rounded(const Values& wide) const { return widen(from(wide)); }
  Monoid monoid() const;

 private:
  Values withExcess(const Values& narrow) const;

  const Evaluator& scope_;
  ir::Block combines_;
  std::vector<std::optional<ir::SumField>> sums_;
};

/// The state of one `Combine`. A total of floats never falls for an item that is not negative, nor changes for a zero.
class Running {
 public:
  /// The most items between two calls of `flush`.
  static constexpr int64_t kRun = 8;

  Running(const Evaluator& scope, const ir::Stmt& combine, const Values& state);

  /// The part of the state that has been flushed, or all of one that holds no total of floats.
  const Vars& flushed() const { return flushed_; }
  Values get() const;
  void add(const Values& items) const;
  /// Takes in the position whose values `item` knows, where `active` and the guard hold.
  void advance(const Evaluator& item, Value active) const;
  /// The same for an item that is the product of the two, with one rounding. The state must be a plain total.
  void addProduct(const Values& factors) const;
  void flush() const;

  /// The whole state, for keeping in memory.
  Values save() const;
  void restore(const Values& saved) const;

 private:
  const Evaluator& scope_;
  const ir::Combine& combine_;
  Narrow narrow_;
  Vars flushed_;
  std::optional<Vars> recent_;  ///< Narrow.
};

void flush(const RunningStates& states);

/// Runs the body from `first` up to `end`, and flushes the states whenever they need it and at the end. With `unrolls`,
/// whole runs get a second copy of the body, with a constant count.
void loopInRuns(Value first, Value end, const RunningStates& states, bool unrolls,
                const std::function<void(Value)>& body);
/// The same, for states that `flushAll` knows of.
void loopAndFlush(Value first, Value end, const std::function<void()>& flushAll, bool unrolls,
                  const std::function<void(Value)>& body);

inline bool sumsFloats(const ir::Stmt* combine) { return !combine->as<ir::Combine>()->sums.empty(); }

}  // namespace pipec::codegen
