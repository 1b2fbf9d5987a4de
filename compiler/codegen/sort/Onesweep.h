// The kernels of the GPU's radix sort, and the memory through which they talk.
#pragma once

#include "compiler/codegen/sort/Digits.h"
#include "compiler/codegen/sort/GpuSorts.h"

namespace pipec::codegen {

/// Words that start as zeros.
struct RadixState {
  static int64_t wordsFor(int64_t digits) { return (digits + 1) * kBins; }

  Pointer words;

  /// The two words of `Passes`.
  Pointer varying() const { return words; }
  Pointer arrivals() const { return words + 2; }
  /// Whether the finish has met a run that was too long for it.
  Pointer isSpoilt() const { return words + 3; }
  /// How many sampled pairs of keys differ in none of their digits, in only the lowest, in only the lowest two, and so
  /// on.
  Pointer ties() const { return words + 4; }
  /// How many tiles a pass has claimed. Those of a sort that starts again have the numbers after the first try's.
  Pointer tickets(Value pass) const { return ties() + (kMostDigits + 1) + pass; }
  /// By digit, then bin: first how many keys fall in it, and at last where those start.
  Pointer bins() const { return words + kBins; }
};

/// A word for each bin of each tile, which holds a count of keys below a tag. Tags grow from one pass to the next, so
/// one clearing serves all passes, and 56 bits of count serve any length.
class BinBoxes {
 public:
  /// A look-back reads `window` tiles at once, so there are that many more before the first.
  BinBoxes(Pointer words, int64_t window) : words_(words), window_(window) {}

  /// Every thread of the kernel must call.
  void clear(GpuEmitter& k, Value tiles) const;

  /// How many of the tile's keys are in the bin. The first tile must not post this.
  void postCount(Value pass, Value tile, Value bin, Value count) const;
  /// Where the next tile's keys of the bin start.
  void postEnd(Value pass, Value tile, Value bin, Value end) const;
  /// Where the tile's keys of the bin start, as a `u64`. Waits for earlier tiles, of which there must be one.
  Value lookBack(Value pass, Value tile, Value bin) const;

 private:
  Pointer box(Value tile, Value bin) const { return words_ + ((tile + window_) * kBins) + bin; }

  Pointer words_;
  int64_t window_;
};

/// Chooses the top digits, from how often the keys of a sample tie in them.
class Ties {
 public:
  /// On average, an item's run is to have no more items than `longestRun`, which is zero for no finish.
  Ties(GpuEmitter& k, const SortScope& scope, const RadixState& state, Value longestRun);

  /// Every thread of the kernel must call. There must be some items.
  void count(const InputItems& input) const;
  /// For one thread, once they all have and the digits that vary are known.
  void chooseDigits() const;

 private:
  GpuEmitter& k_;
  const SortScope& scope_;
  RadixState state_;
  Value longestRun_;
  Value reach_;  ///< With how many other keys each thread compares its own.
};

/// Leaves the state with the start of every bin, and with the digits that vary. If there is a finish, which
/// `longestRun` is for, it chooses the top digits too.
void emitDigitCounts(GpuEmitter& k, const SortScope& scope, TileShape shape, const InputItems& input,
                     const RadixState& state, std::optional<Value> longestRun);

/// Orders the runs that the digits' passes have left. One that does not fit a tile spoils the sort. A thread must have
/// an odd number of items, and no more than 32.
void emitFinish(GpuEmitter& k, const SortScope& scope, TileShape shape, const Route& route, const Passes& passes,
                const RadixState& state);
/// The most items that its tile can have.
int64_t finishRoom(int64_t sharedBytes, int64_t itemBytes);

/// Moves the items into the order of one digit. The pass's number is a `u32`, as `RadixState::tickets` takes it. There
/// must be some items.
void emitDigitPass(GpuEmitter& k, const SortScope& scope, TileShape shape, const Route& route, Value number,
                   const RadixState& state, const BinBoxes& boxes);
/// An upper bound on the shared memory that this kernel needs besides a tile of items.
int64_t digitPassOverhead(int64_t threads);

}  // namespace pipec::codegen
