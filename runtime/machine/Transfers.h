// The ways in which data moves between a caller's layout and a plan's, in device memory.
#pragma once

#include <functional>
#include <span>

#include "runtime/values/Error.h"
#include "runtime/values/Value.h"

namespace pipec::rt {

/// In the failure slot, a failed `OffsetsCheck`. Its values are the input's number, the position of the offset, the
/// offset, and the most that it may be.
constexpr Word kBadOffsets = ~Word{0};
Error badOffset(const std::string& input, Word position, Word offset, Word limit);

/// All the items of `from`. Either side may have any alignment.
struct ColumnCopy {
  Address to;
  int64_t toStride;
  Column from;
  int64_t itemBytes;
  /// It is repeated for so many rows, which start these many bytes apart.
  int64_t rows = 1;
  int64_t toRowStride = 0;
  int64_t fromRowStride = 0;
};

/// Does some of the rows, where both sides are in the host's memory.
void copyOnHost(const ColumnCopy& copy, int64_t firstRow, int64_t rows);

/// One dimension of an array in memory, whose items start `stride` bytes apart.
struct Axis {
  int64_t extent;
  int64_t stride;
};

/// Asks for the copies that lay the items of an array of two or more dimensions end to end, row by row.
void packArray(Address to, Address from, std::span<const Axis> axes, int64_t itemBytes,
               const std::function<void(const ColumnCopy&)>& copy);
/// The same, into new memory of the host's, from the host's.
HostColumn packArray(Address from, std::span<const Axis> axes, int64_t itemBytes);

/// The low bytes of a word, to any alignment.
struct WordCopy {
  Address to;
  int64_t bytes;
  Address from;  ///< Or 0, for `word`.
  Word word;
};

/// Copies offsets to a dense column of `i64`, clamped to the range from 0 to `limit`. One that is outside that range,
/// or below the one before it, fails the run as a kernel's check does.
struct OffsetsCheck {
  Address to;  ///< Or 0, to check them only.
  Column from;
  int64_t itemBytes;  ///< 4 or 8.
  int64_t limit;
  Address frame;
  Word input;
};

}  // namespace pipec::rt
