// The two kernels of the GPU's radix sort, and the memory through which they talk.
#pragma once

#include "compiler/codegen/sort/Digits.h"
#include "compiler/codegen/sort/GpuSorts.h"

namespace pipec::codegen {

/// Words that start as zeros.
struct RadixState {
  static int64_t wordsFor(int64_t digits) { return (digits + 1) * kBins; }

  Pointer words;

  /// As `Route` takes it.
  Pointer varying() const { return words; }
  Pointer arrivals() const { return words + 1; }
  /// How many tiles the digit's pass has claimed.
  Pointer tickets(Value digit) const { return words + 2 + digit; }
  /// By digit, then bin: first how many keys fall in it, and at last where those start.
  Pointer bins() const { return words + kBins; }
};

/// A word for each bin of each tile, which holds a count of keys below a tag. Tags grow from one digit to the next, so
/// one clearing serves all passes, and 56 bits of count serve any length.
class BinBoxes {
 public:
  /// A look-back reads `window` tiles at once, so there are that many more before the first.
  BinBoxes(Pointer words, int64_t window) : words_(words), window_(window) {}

  /// Every thread of the kernel must call.
  void clear(GpuEmitter& k, Value tiles) const;

  /// How many of the tile's keys are in the bin. The first tile must not post this.
  void postCount(Value digit, Value tile, Value bin, Value count) const;
  /// Where the next tile's keys of the bin start.
  void postEnd(Value digit, Value tile, Value bin, Value end) const;
  /// Where the tile's keys of the bin start, as a `u64`. Waits for earlier tiles, of which there must be one.
  Value lookBack(Value digit, Value tile, Value bin) const;

 private:
  Pointer box(Value tile, Value bin) const { return words_ + ((tile + window_) * kBins) + bin; }

  Pointer words_;
  int64_t window_;
};

/// Leaves the state with the start of every bin, and with the digits that vary.
void emitDigitCounts(GpuEmitter& k, const SortScope& scope, TileShape shape, const InputItems& input,
                     const RadixState& state);

/// Moves the items into the order of one digit, which is a `u32`. There must be some items.
void emitDigitPass(GpuEmitter& k, const SortScope& scope, TileShape shape, const Route& route, Value digit,
                   const RadixState& state, const BinBoxes& boxes);
/// An upper bound on the shared memory that this kernel needs besides a tile of items.
int64_t digitPassOverhead(int64_t threads);

}  // namespace pipec::codegen
