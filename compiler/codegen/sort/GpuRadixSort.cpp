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
  GpuRadixSort(const SortJob& job, GpuMachine machine, TileShape tile, int64_t blocksPerMultiprocessor,
               std::optional<TileShape> finish)
      : job_(job),
        out_(job.out),
        tuning_(job.settings.tuning),
        block_{machine, tile.threads, blocksPerMultiprocessor, /*isForLongArrays=*/true},
        tile_(tile),
        finish_(finish),
        tiles_(out_.groups(job.bound, tile.items())),
        spare_(RadixArguments::allocateSpare(job)),
        state_(job.allocateWords(RadixState::wordsFor(digitsOf(job)), true)),
        boxes_(job.allocateWords(
            out_.compute(Arithmetic::Mul, {out_.compute(Arithmetic::Add, {tiles_, tuning_.radixWindow}), kBins}),
            false)) {}

  void plan() const {
    countDigits();
    job_.loop(0, digitsOf(job_), Arithmetic::Add, 1, [&](rt::Register digit) { moveItems(digit); });
    if (!finish_) return;
    out_.when(out_.compute(Arithmetic::Lt, {mostItemsUnfinished(), job_.bound}), [&] {
      finish(*finish_);
      job_.loop(kMostDigits, kMostDigits + digitsOf(job_), Arithmetic::Add, 1,
                [&](rt::Register pass) { moveItems(pass); });
    });
  }

 private:
  /// Narrow keys save so few passes that it takes many items to repay the sample and the launches.
  int64_t mostItemsUnfinished() const {
    if (digitsOf(job_) == kMostDigits) return 0;
    return tuning_.radixLargeBytes / job_.itemBytes() * Tuning::kLargeArraysPerNarrowFinish;
  }

  /// The kernel clears the boxes too, since it knows how many the true length needs.
  void countDigits() const {
    const TileShape shape{tuning_.radixThreads, std::max<int64_t>(tuning_.bytesPerThread / job_.heldBytes(), 1)};
    SortCall call(job_, "count_digits");
    const ArrayArguments input = call.pass(job_.input);
    const plan::Argument state = call.addressOf(state_);
    const plan::Argument boxes = call.addressOf(boxes_);
    // As an argument, so that one kernel serves tiles of both sizes.
    const plan::Argument tileItems = call.pass(out_.compute(Arithmetic::Move, {tile_.items()}));
    const int64_t longest = finish_ ? finish_->items() * Tuning::kLongestRunPercent / 100 : 0;
    call.generate({block_.machine, shape.threads}, [&](GpuEmitter& k, const SortScope& scope) {
      BinBoxes(scope.words(boxes), tuning_.radixWindow).clear(k, groupsOf(scope.length, scope[tileItems]));
      const Value longestRun = select(scope.length > mostItemsUnfinished(), k.i64(longest), 0);
      emitDigitCounts(k, scope, shape, scope.source(input), {scope.words(state)},
                      finish_ ? std::optional(longestRun) : std::nullopt);
    });
    const rt::Register blocks =
        out_.compute(Arithmetic::Min, {out_.groups(job_.bound, shape.items()), call.residency()});
    call.launch(out_.compute(Arithmetic::Max, {blocks, out_.groups(job_.bound, kMostCountedByOneBlock)}));
  }

  void moveItems(rt::Register pass) const {
    SortCall call(job_, "sort_digit");
    const RadixArguments arrays(call, job_, spare_);
    const plan::Argument stateWords = call.addressOf(state_);
    const plan::Argument boxes = call.addressOf(boxes_);
    const plan::Argument number = call.pass(pass);
    call.generate(block_, [&](GpuEmitter& k, const SortScope& scope) {
      const RadixState state{scope.words(stateWords)};
      // Saying that the number is the digit's spares a register.
      const Value own = scope[number].to(Scalar::U32) % (finish_ ? 2 * kMostDigits : kMostDigits);
      const Passes passes(state.varying(), finish_.has_value());
      const Value isAgain = finish_ ? own >= kMostDigits : k.boolean(false);
      const Route route(scope, arrays, select(isAgain, passes.varying, passes.all), own % kMostDigits);
      const Value isWanted = (!isAgain) | (k.load(state.isSpoilt(), Access::Constant) != 0);
      k.when(route.runs & isWanted & (scope.length > 0), [&] {
        emitDigitPass(k, scope, tile_, route, own, state, BinBoxes(scope.words(boxes), tuning_.radixWindow));
      });
    });
    call.launch(out_.compute(Arithmetic::Min, {tiles_, call.residency()}));
  }

  void finish(TileShape shape) const {
    SortCall call(job_, "sort_runs");
    const RadixArguments arrays(call, job_, spare_);
    const plan::Argument stateWords = call.addressOf(state_);
    call.generate({block_.machine, shape.threads, 1, /*isForLongArrays=*/true},
                  [&](GpuEmitter& k, const SortScope& scope) {
                    const RadixState state{scope.words(stateWords)};
                    const Passes passes(state.varying(), /*canFinish=*/true);
                    const Route route(scope, arrays, passes.all, k.u32(kFinish));
                    k.when(route.runs & (scope.length > 0), [&] { emitFinish(k, scope, shape, route, passes, state); });
                  });
    call.launch(out_.compute(Arithmetic::Min, {out_.groups(job_.bound, shape.items()), call.residency()}));
  }

  const SortJob& job_;
  plan::Assembler& out_;
  const Tuning& tuning_;
  GpuBlock block_;
  TileShape tile_;
  std::optional<TileShape> finish_;
  rt::Register tiles_;
  Buffers spare_;
  rt::Buffer state_, boxes_;
};

/// With no items if a block of that many threads has no room for one each.
TileShape fitTile(const SortJob& job, int64_t threads, int64_t bytesPerThread) {
  const int64_t room = (sharedBytesLimit(job.unit) - digitPassOverhead(threads)) / (threads * job.itemBytes());
  const int64_t wanted =
      std::clamp<int64_t>(bytesPerThread / job.heldBytes(), 1, job.settings.tuning.maxItemsPerThread);
  return {threads, std::min(wanted, room)};
}

TileShape smallTile(const SortJob& job) {
  return fitTile(job, job.settings.tuning.radixThreads, job.settings.tuning.radixBytesPerThread);
}

/// Each field needs registers for its addresses too, and a narrow one for its conversions.
TileShape largeTile(const SortJob& job) {
  const Tuning& tuning = job.settings.tuning;
  const size_t fields = job.result.size();
  const bool isCrowded = fields > 2 || (fields == 2 && job.heldBytes() > job.itemBytes());
  const int64_t percent = isCrowded ? Tuning::kCrowdedRadixPercent : 100;
  return fitTile(job, tuning.radixLargeThreads, tuning.radixLargeBytesPerThread * percent / 100);
}

/// None for keys whose digits are too few for it to save a pass.
std::optional<TileShape> finishTile(const SortJob& job) {
  const Tuning& tuning = job.settings.tuning;
  const int64_t room = finishRoom(sharedBytesLimit(job.unit), job.itemBytes()) / tuning.finishThreads;
  const int64_t items =
      std::min({room, tuning.finishBytesPerThread / (job.heldBytes() + kRegisterBytes), int64_t{kWarpSize}});
  if (digitsOf(job) < kRegisterBytes || items == 0) return std::nullopt;
  return TileShape{tuning.finishThreads, (items - 1) | 1};
}

}  // namespace

bool fitsRadixSort(const SortJob& job) { return smallTile(job).items() > 0; }

/// Small tiles spread a short array over more multiprocessors. Once the array outgrows the cache, what counts is how
/// long the runs are that a tile writes to each bin, so a tile takes all that a multiprocessor has.
void planGpuRadixSort(const SortJob& job, GpuMachine machine) {
  const auto withSmallTiles = [&] {
    GpuRadixSort(job, machine, smallTile(job), Tuning::kSmallRadixBlocks, std::nullopt).plan();
  };
  const auto withLargeTiles = [&] { GpuRadixSort(job, machine, largeTile(job), 1, finishTile(job)).plan(); };
  if (largeTile(job).items() <= smallTile(job).items()) return withSmallTiles();
  job.bySize(job.settings.tuning.radixLargeBytes / job.itemBytes(), withSmallTiles, withLargeTiles);
}

}  // namespace pipec::codegen
