// Onesweep's first kernel: one read of the keys counts every digit. The block that finishes last turns the counts
// into starts, which saves a launch, and notes the digits that need a pass.
#include "compiler/codegen/Mailboxes.h"
#include "compiler/codegen/gpu/Collectives.h"
#include "compiler/codegen/sort/Onesweep.h"

namespace pipec::codegen {
namespace {

constexpr int kBinsPerLane = kBins / kWarpSize;

class DigitCounts {
 public:
  DigitCounts(GpuEmitter& k, const SortScope& scope, const RadixState& state)
      : k_(k),
        scope_(scope),
        state_(state),
        digits_(bytesOf(scope.order.key(scope.order.blank()).type)),
        counts_(k.sharedArray(Scalar::U32, digits_ * kBins)) {}

  void clear() const {
    forEachBin([&](Value bin) { k_.store(counts_ + bin, k_.u32(0)); });
  }

  void countTile(const InputItems& input, TileShape shape, Value start) const {
    const Value own = start + k_.thread().to(Scalar::I64);
    const Value end = start + shape.items();
    const auto whole = [&] {
      const InputItems dense = InputItems::dense(input.table + own);
      std::vector<Values> held;
      for (int64_t i = 0; i < shape.itemsPerThread; ++i) held.push_back(dense.get(k_.i64(i * shape.threads)));
      for (const Values& item : held) count(item);
    };
    const auto oneByOne = [&] {
      k_.loop(own, min(end, scope_.length), shape.threads, [&](Value position) { count(input.get(position)); });
    };
    k_.branch(input.isDense() & (end <= scope_.length), whole, oneByOne);
  }

  void addToState() const {
    forEachBin([&](Value bin) {
      const Value count = k_.load(counts_ + bin);
      k_.when(count != 0, [&] { k_.atomic(ir::Op::Add, state_.bins() + bin, toWord(count)); });
    });
  }

  void findStarts() const {
    k_.loop(k_.warp(), digits_, k_.warps(), [&](Value digit) { findStartsOf(digit); });
  }

 private:
  /// Of all digits.
  void forEachBin(const std::function<void(Value)>& visit) const {
    k_.loop(k_.thread(), digits_ * kBins, k_.threads(), visit);
  }

  void count(const Values& item) const {
    const Value key = scope_.order.key(item);
    for (uint32_t digit = 0; digit < digits_; ++digit)
      k_.atomic(ir::Op::Add, counts_ + (digit * kBins) + binOf(key, k_.u32(digit)), k_.u32(1));
  }

  /// Every lane must call.
  void findStartsOf(Value digit) const {
    const Pointer own = state_.bins() + ((digit * kBins) + (k_.lane() * kBinsPerLane));
    Values before = {k_.constant(Scalar::U64, 0)};
    Value holdsAll = k_.boolean(false);
    for (int i = 0; i < kBinsPerLane; ++i) {
      const Value count = k_.load(own + i, Access::Shared);
      before.push_back(before.back() + count);
      holdsAll = holdsAll | (count == toWord(scope_.length));
    }
    const Value start = warpScan(k_, sumOf(k_, Scalar::U64), {before.back()}).before[0];
    for (int i = 0; i < kBinsPerLane; ++i) k_.store(own + i, start + before[i]);
    const Value varies = k_.ballot(holdsAll) == 0;
    k_.when(varies & (k_.lane() == 0), [&] { k_.atomic(ir::Op::Or, state_.varying(), toWord(k_.u32(1) << digit)); });
  }

  GpuEmitter& k_;
  const SortScope& scope_;
  RadixState state_;
  int64_t digits_;
  Pointer counts_;
};

}  // namespace

void emitDigitCounts(GpuEmitter& k, const SortScope& scope, TileShape shape, const InputItems& input,
                     const RadixState& state, std::optional<Value> longestRun) {
  const Ties ties(k, scope, state, longestRun.value_or(k.i64(0)));
  if (longestRun) k.when((scope.length > 0) & (*longestRun > 0), [&] { ties.count(input); });
  const DigitCounts counts(k, scope, state);
  counts.clear();
  k.barrier();
  k.loop(k.block() * shape.items(), scope.length, k.blocks() * shape.items(),
         [&](Value start) { counts.countTile(input, shape, start); });
  k.barrier();
  counts.addToState();
  k.barrier();
  const Value isLast = fromFirstThread(k, Scalar::Bool, [&] { return arrive(k, state.arrivals(), k.blocks()); });
  k.when(isLast, [&] {
    counts.findStarts();
    if (!longestRun) return;
    k.barrier();
    k.when((k.thread() == 0) & (scope.length > 0), [&] { ties.chooseDigits(); });
  });
}

}  // namespace pipec::codegen
