// The plan of a onesweep radix sort: one launch counts all digits, and one for each digit moves the items.
#include <algorithm>

#include "compiler/codegen/sort/Onesweep.h"

namespace pipec::codegen {
namespace {

using rt::Arithmetic;

/// A block counts in 32 bits.
constexpr int64_t kMostCountedByOneBlock = int64_t{1} << 31;

class GpuRadixSort {
 public:
  GpuRadixSort(const SortJob& job, GpuMachine machine, TileShape tile)
      : job_(job),
        out_(job.out),
        tuning_(job.settings.tuning),
        machine_(machine),
        tile_(tile),
        tiles_(out_.groups(job.bound, tile.items())),
        spare_(RadixArguments::allocateSpare(job)),
        state_(job.allocateWords(RadixState::wordsFor(digitsOf(job)), true)),
        boxes_(job.allocateWords(
            out_.compute(Arithmetic::Mul, {out_.compute(Arithmetic::Add, {tiles_, tuning_.radixWindow}), kBins}),
            false)) {}

  void plan() const {
    countDigits();
    job_.loop(0, digitsOf(job_), Arithmetic::Add, 1, [&](rt::Register digit) { moveItems(digit); });
  }

 private:
  /// The kernel clears the boxes too, since it knows how many the true length needs.
  void countDigits() const {
    const TileShape shape{tile_.threads,
                          std::clamp<int64_t>(tuning_.bytesPerThread / job_.heldBytes(), 1, tile_.itemsPerThread)};
    SortCall call(job_, "count_digits");
    const ArrayArguments input = call.pass(job_.input);
    const plan::Argument state = call.addressOf(state_);
    const plan::Argument boxes = call.addressOf(boxes_);
    call.generate({machine_, shape.threads}, [&](GpuEmitter& k, const SortScope& scope) {
      BinBoxes(scope.words(boxes), tuning_.radixWindow).clear(k, groupsOf(scope.length, tile_.items()));
      emitDigitCounts(k, scope, shape, scope.source(input), {scope.words(state)});
    });
    const rt::Register blocks =
        out_.compute(Arithmetic::Min, {out_.groups(job_.bound, shape.items()), call.residency()});
    call.launch(out_.compute(Arithmetic::Max, {blocks, out_.groups(job_.bound, kMostCountedByOneBlock)}));
  }

  void moveItems(rt::Register digitNumber) const {
    SortCall call(job_, "sort_digit");
    const RadixArguments arrays(call, job_, spare_);
    const plan::Argument stateWords = call.addressOf(state_);
    const plan::Argument boxes = call.addressOf(boxes_);
    const plan::Argument number = call.pass(digitNumber);
    call.generate({machine_, tile_.threads, tuning_.radixBlocks}, [&](GpuEmitter& k, const SortScope& scope) {
      const RadixState state{scope.words(stateWords)};
      const Value digit = scope[number].to(Scalar::U32);
      const Route route(scope, arrays, k.load(state.varying(), Access::Constant).to(Scalar::U32), digit);
      k.when(route.runs, [&] {
        emitDigitPass(k, scope, tile_, route, digit, state, BinBoxes(scope.words(boxes), tuning_.radixWindow));
      });
    });
    call.launch(out_.compute(Arithmetic::Min, {tiles_, call.residency()}));
  }

  const SortJob& job_;
  plan::Assembler& out_;
  const Tuning& tuning_;
  GpuMachine machine_;
  TileShape tile_;
  rt::Register tiles_;
  Buffers spare_;
  rt::Buffer state_, boxes_;
};

}  // namespace

std::optional<TileShape> radixTile(const SortJob& job) {
  const Tuning& tuning = job.settings.tuning;
  const int64_t threads = tuning.radixThreads;
  const int64_t room = (sharedBytesLimit(job) - digitPassOverhead(threads)) / (threads * job.itemBytes());
  if (room < 1) return std::nullopt;
  const int64_t wanted = std::min(tuning.radixBytesPerThread / job.heldBytes(), tuning.maxItemsPerThread);
  return TileShape{threads, std::clamp<int64_t>(wanted, 1, room)};
}

void planGpuRadixSort(const SortJob& job, GpuMachine machine, TileShape tile) {
  GpuRadixSort(job, machine, tile).plan();
}

}  // namespace pipec::codegen
