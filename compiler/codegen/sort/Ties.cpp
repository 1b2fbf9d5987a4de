// The top digits must leave runs that the finish can hold, and the digits below them must spread each run over its
// bins.
#include "compiler/codegen/sort/Onesweep.h"

namespace pipec::codegen {
namespace {

constexpr int64_t kSamplesPerThread = 4;

}  // namespace

Ties::Ties(GpuEmitter& k, const SortScope& scope, const RadixState& state, Value longestRun)
    : k_(k),
      scope_(scope),
      state_(state),
      longestRun_(longestRun),
      reach_(min(groupsOf(scope.length, k.blocks() * k.threads() * Tuning::kItemsPerSampledPair),
                 (kSamplesPerThread - 1) * k.threads())) {}

void Ties::count(const InputItems& input) const {
  const Order& order = scope_.order;
  const int64_t size = kSamplesPerThread * k_.threads();
  const Pointer sample = k_.sharedArray(order.key(order.blank()).type, size);
  k_.loop(k_.thread().to(Scalar::I64), reach_ + k_.threads(), k_.threads(), [&](Value i) {
    k_.store(sample + i, order.key(input.get(scatteredPosition((k_.block() * size) + i, scope_.length))));
  });
  k_.barrier();
  const Pointer own = sample + k_.thread();
  const Var nearest(k_.constant(sample.item, ~Word{0}));
  k_.loop(k_.u32(0), reach_.to(Scalar::U32), 1,
          [&](Value i) { nearest.set(min(nearest.get(), k_.load(own) ^ k_.load(own + (i + 1)))); });
  // Each lane adds one of the warp's counts, since all the blocks add to the same few.
  const Value digits = groupsOf(bitWidth(toWord(nearest.get())), kDigitBits);
  Value ties = k_.u32(0);
  for (int64_t low = 0; low <= kMostDigits; ++low)
    ties = select(k_.lane() == low, popcount(k_.ballot(digits == low)), ties);
  k_.when(ties > 0, [&] { k_.atomic(ir::Op::Add, state_.ties() + k_.lane(), ties.to(Scalar::U64)); });
}

void Ties::chooseDigits() const {
  const Value pairs = reach_ * k_.blocks() * k_.threads();
  // For each number of low digits: how many pairs agree in all the others.
  Values ties;
  for (int64_t low = 0; low <= kMostDigits; ++low) {
    const Value own = k_.load(state_.ties() + low, Access::Shared).as(Scalar::I64);
    ties.push_back(ties.empty() ? own : ties.back() + own);
  }
  const auto leavesRunsOf = [&](int64_t low, Operand items) { return ties[low] * scope_.length <= pairs * items; };
  const Value varying = k_.load(state_.varying(), Access::Shared).to(Scalar::U32);
  Value top = k_.u32(kAllDigits);
  for (int64_t low = 2; low < kMostDigits; ++low) {
    const Value own = k_.u32(kAllDigits & (kAllDigits << low));
    // The finish takes longer than one digit, and reads only what some digit's pass has written.
    const Value pays =
        (popcount(varying & (own ^ -1)) > 1) & ((varying & own) != 0) & ((varying >> (low - 1) & 1) != 0);
    const Value spreads = leavesRunsOf(low - 1, Tuning::kMostTiesInOneDigit) & leavesRunsOf(low - 2, Tuning::kMostTies);
    top = select(pays & spreads & leavesRunsOf(low, longestRun_), own, top);
  }
  k_.store(state_.varying() + 1, toWord(select(longestRun_ > 0, top, kAllDigits)));
}

}  // namespace pipec::codegen
