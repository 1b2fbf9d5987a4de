// Linear probing. A slot that is taken never changes its key, so a stale word is as good as a fresh one, and only a
// slot that seems free needs an atomic instruction. Plain loads let the nearest cache serve a frequent key.
#include "compiler/codegen/keys/Claimant.h"

#include "compiler/codegen/cpu/Vectors.h"

namespace pipec::codegen {

Claimant::Claimant(const Evaluator& scope, const ir::Stmt& stmt, Value length)
    : scope_(scope),
      k_(scope.emitter()),
      node_(*stmt.as<ir::Claim>()),
      table_(scope.column(stmt.results[0])),
      owners_(scope.column(stmt.results[1])),
      places_(scope.column(stmt.results[2])),
      length_(select(table_.capacity > node_.reach, length, 0)) {}

void Claimant::claim(const Share& share, std::optional<Pointer> copy) const {
  const Var next(share.first);
  k_.when(share.first < share.end, [&] {
    k_.repeat([&] {
      k_.heedInterrupt();
      // A position past the end stands for the last again, which spares a branch around each load.
      std::vector<Entry> entries;
      for (int64_t i = 0; i < share.items; ++i)
        entries.push_back(entryAt(min(next.get() + (i * share.spacing), share.end - 1), copy.value_or(table_.items)));
      Value goesOn = k_.boolean(true);
      for (const Entry& entry : entries) goesOn = goesOn & settle(entry, copy);
      next.set(next.get() + share.step);
      return (goesOn | k_.boolean(node_.persists)) & (next.get() < share.end);
    });
  });
}

void Claimant::claimByBatches(Value first, Value end, int64_t batch) const {
  const FieldArrays entries = k_.localTable({k_.u32(0), k_.constant(Scalar::U64, 0)}, batch);
  const Var next(first);
  k_.repeat([&] {
    k_.heedInterrupt();
    const Value start = next.get(), count = min(end - start, batch);
    plainLoop(count, [&](Value i) {
      const Entry entry = entryAt(start + i, table_.items);
      entries.set(i, {entry.start, entry.word});
      prefetch(table_.items + entry.start, 1);
    });
    const Var goesOn(k_.boolean(true));
    plainLoop(count, [&](Value i) {
      const Values entry = entries.get(i);
      goesOn.set(goesOn.get() & settle({start + i, entry[0], entry[1], k_.load(table_.items + entry[0])}, {}));
    });
    next.set(start + batch);
    return (goesOn.get() | k_.boolean(node_.persists)) & (next.get() < end);
  });
}

Claimant::Entry Claimant::entryAt(Value position, Pointer seen) const {
  const Values entry = scope_.apply(node_.entry, {position});
  const Value start = min(entry[0], (table_.capacity - node_.reach - 1).to(Scalar::U32));
  return {position, start, entry[1], k_.load(seen + start)};
}

Value Claimant::settle(const Entry& entry, std::optional<Pointer> copy) const {
  const int64_t ownBits = node_.same ? node_.same->ownBits : 0;
  const Var slot(entry.start), held(entry.held);
  const auto isNear = [&] { return slot.get() != entry.start + node_.reach; };
  const auto matches = [&] { return ((held.get() ^ entry.word) >> ownBits) == 0; };
  const auto advance = [&] {
    slot.set(slot.get() + 1);
    held.set(k_.load(copy.value_or(table_.items) + slot.get()));
  };
  const auto repeatWhile = [&](const std::function<Value()>& condition, const std::function<void()>& body) {
    k_.when(condition(), [&] { k_.repeat([&] { return body(), condition(); }); });
  };

  // The lanes of a warp each pass the words of other keys before any takes a slot or compares, and so do that together.
  k_.repeat([&] {
    repeatWhile([&] { return !matches() & (held.get() != 0) & isNear(); }, advance);
    k_.rarely((held.get() == 0) & isNear(), [&] { held.set(take(entry, slot.get(), copy)); });
    const Var isOther((held.get() != entry.word) & isNear());
    if (node_.same)
      k_.when(isOther.get() & matches(), [&] { isOther.set(!join(entry, slot.get(), held.get(), copy)); });
    k_.rarely(isOther.get(), advance);
    return isOther.get();
  });
  if (node_.places) k_.store(places_.items + entry.position, slot.get());
  return isNear();
}

Value Claimant::take(const Entry& entry, Value slot, std::optional<Pointer> copy) const {
  const Var held(copy ? k_.load(table_.items + slot, Access::Shared) : k_.constant(Scalar::U64, 0));
  k_.when(held.get() == 0, [&] {
    held.set(k_.compareAndSwap(table_.items + slot, held.get(), entry.word));
    k_.when(held.get() == 0, [&] {
      held.set(entry.word);
      if (!node_.same) k_.store(owners_.items + slot, entry.position);
    });
  });
  if (copy) k_.store(*copy + slot, held.get());
  return held.get();
}

Value Claimant::join(const Entry& entry, Value slot, Value held, std::optional<Pointer> copy) const {
  const Value isSame = scope_.apply(node_.same->test, {entry.position, held})[0];
  k_.rarely(isSame & (entry.word < held), [&] {
    const Value before = k_.atomic(ir::Op::Min, table_.items + slot, entry.word);
    if (copy) k_.store(*copy + slot, min(before, entry.word));
  });
  return isSame;
}

}  // namespace pipec::codegen
