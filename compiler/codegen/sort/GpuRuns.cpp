// Wide keys are mostly told apart by their top digits. The runs that share those are then so short that each item finds
// its place by counting its neighbours, in one pass. Should a long run be out of order after all, the sort starts
// again.
#include "compiler/codegen/sort/Onesweep.h"

namespace pipec::codegen {
namespace {

constexpr int64_t kSamplesPerThread = 4;

/// Of the run's items on one side, how many there are within reach, and how many of those belong on the other side.
struct Side {
  Value items, misplaced;
};

}  // namespace

Ties::Ties(GpuEmitter& k, const SortScope& scope, const RadixState& state)
    : k_(k),
      scope_(scope),
      state_(state),
      // About as many pairs as there are items, so that there are about as many ties as a run has items.
      reach_(min(groupsOf(scope.length, k.blocks() * k.threads()), (kSamplesPerThread - 1) * k.threads())) {}

void Ties::count(const InputItems& input) const {
  const int64_t size = kSamplesPerThread * k_.threads();
  const Pointer sample = k_.sharedArray(Scalar::U64, size);
  k_.loop(k_.thread().to(Scalar::I64), reach_ + k_.threads(), k_.threads(), [&](Value i) {
    k_.store(sample + i, scope_.order.key(input.get(scatteredPosition((k_.block() * size) + i, scope_.length))));
  });
  k_.barrier();
  const Pointer own = sample + k_.thread();
  const Var nearest(k_.constant(Scalar::U64, ~Word{0}));
  k_.loop(k_.u32(0), reach_.to(Scalar::U32), 1,
          [&](Value i) { nearest.set(min(nearest.get(), k_.load(own) ^ k_.load(own + (i + 1)))); });
  // A count need only be known to be small.
  const Pointer ties = state_.ties() + highestDigitOf(nearest.get());
  k_.when(k_.load(ties, Access::Shared) <= Tuning::kLongestExpectedRun,
          [&] { k_.atomic(ir::Op::Add, ties, k_.constant(Scalar::U64, 1)); });
}

void Ties::chooseDigits() const {
  Values counts;
  for (int64_t digit = 0; digit < kMostDigits; ++digit)
    counts.push_back(k_.load(state_.ties() + digit, Access::Shared).as(Scalar::I64));
  const Value pairs = min(reach_ * k_.blocks() * k_.threads(), scope_.length);
  const Value top = topDigitsFor(counts, pairs * Tuning::kLongestExpectedRun / scope_.length);
  const Value varying = k_.load(state_.varying(), Access::Shared).to(Scalar::U32);
  // The finish takes as long as a digit, and reads only what some digit's pass has written.
  const Value pays = (popcount(varying & (top ^ -1)) > 1) & ((varying & top) != 0);
  k_.store(state_.varying() + 1, toWord(select(pays, top, kAllDigits)));
}

void emitFinish(GpuEmitter& k, const SortScope& scope, TileShape shape, const Route& route, const Passes& passes,
                const RadixState& state) {
  const Order& order = scope.order;
  const InputItems from = InputItems::dense(route.from.table);
  const Value last = scope.length - 1;
  const auto keyAt = [&](Value position) { return order.key(from.get(min(max(position, 0), last))); };
  const auto look = [&](Value position, Value key, Value neighbour, int64_t step) {
    const Var items(k.u32(0)), misplaced(k.u32(0)), other(neighbour);
    const auto nextPosition = [&] { return position + ((items.get() + 1).to(Scalar::I64) * step); };
    const auto goesOn = [&] {
      return (passes.prefixOf(other.get() ^ key) == 0) & isWithin(nextPosition(), scope.length) &
             (items.get() < Tuning::kLongestCountedRun);
    };
    k.when(goesOn(), [&] {
      k.repeat([&] {
        misplaced.set(misplaced.get() + (step < 0 ? other.get() > key : other.get() < key).to(Scalar::U32));
        items.set(items.get() + 1);
        other.set(keyAt(nextPosition()));
        return goesOn();
      });
    });
    return Side{items.get(), misplaced.get()};
  };

  k.loop((k.block() * shape.items()) + k.thread().to(Scalar::I64), scope.length, k.blocks() * shape.items(),
         [&](Value first) {
           const auto positionOf = [&](int64_t i) { return min(first + (i * shape.threads), last); };
           std::vector<Values> held;
           for (int64_t i = 0; i < shape.itemsPerThread; ++i) held.push_back(from.get(positionOf(i)));
           for (int64_t i = 0; i < shape.itemsPerThread; ++i) {
             const Value position = positionOf(i);
             const Value key = order.key(held[i]);
             const Side before = look(position, key, keyAt(position - 1), -1);
             const Side after = look(position, key, keyAt(position + 1), 1);
             const Value isLong = before.items + after.items >= Tuning::kLongestCountedRun;
             k.rarely(isLong & (before.misplaced > 0),
                      [&] { k.store(state.isSpoilt(), k.constant(Scalar::U64, 1), Access::Shared); });
             route.to.set(position + (after.misplaced - before.misplaced).as(Scalar::I32).to(Scalar::I64), held[i]);
           }
         });
}

}  // namespace pipec::codegen
