// What the host and a resident kernel agree on. Such a kernel follows the instructions of one loop by itself, from a
// point that the host gives it, until the loop ends or it comes to something that only the host can do.
#pragma once

#include <vector>

#include "runtime/plan/Plan.h"

namespace pipec::rt {

/// An instruction of a loop, at any depth.
struct Point {
  static constexpr uint32_t kOutermost = UINT32_MAX;

  Body body;
  uint32_t index;   ///< In that body.
  uint32_t parent;  ///< The point that encloses it.
};

/// Numbered in the order of the plan's text. The number after the last stands for the loop's end.
std::vector<Point> pointsOf(const Plan& plan, const Loop& loop);

/// After the frame's address. The *parts* are memory of equal sizes, a power of two, in which the kernel makes columns.
/// A kernel that `IsAlone` has no host to turn to, and runs the loop to its end or to a failure.
enum class ResidentArgument : uint8_t { Words, FirstPoint, Parts, PartBits, PartCount, Empty, IsAlone, Count };

constexpr int64_t kMostParts = 32;
constexpr int64_t kPartAlignment = 128;
constexpr int64_t kMostResidentItems = INT32_MAX;  ///< Of a column that it makes.
constexpr int64_t kMostResidentBytes = 72 << 10;   ///< Of shared memory, for a block that it runs.
/// In the failure slot: a kernel that is alone has come to something that needs the host after all.
constexpr Word kStranded = ~Word{2};

/// The words in which the two hand each other the state of the run.
struct ResidentWords {
  /// The kernel's blocks use the words before these as they like. They start as zero.
  enum : uint32_t { kLastPoint = 256, kLaunches, kFirstRegister };

  /// Of a buffer. One with no items has the address `ResidentArgument::Empty`.
  enum Field : uint8_t { kAddress, kCount, kStride, kOrigin, kFields };

  /// The origin of a column that the kernel has made. That of any other is `originOf` a buffer that named it at first.
  static constexpr Word kMadeHere = 1;
  /// It is odd if the run may write the column while no other buffer names it.
  static Word originOf(Buffer buffer, bool isOwn) { return (2 * (Word{buffer.id} + 1)) + (isOwn ? 1 : 0); }
  static Word bufferIdOf(Word origin) { return (origin / 2) - 1; }

  explicit ResidentWords(const Plan& plan)
      : firstBuffer(kFirstRegister + plan.registers),
        firstHome(firstBuffer + (kFields * plan.buffers)),
        size(firstHome + plan.buffers) {}

  static uint32_t of(Register name) { return kFirstRegister + name.id; }
  uint32_t of(Buffer name, Field field) const { return firstBuffer + (kFields * name.id) + field; }

  uint32_t firstBuffer;
  /// For each buffer, zero or the address to which a kernel that is alone copies its last column.
  uint32_t firstHome;
  uint32_t size;
};

}  // namespace pipec::rt
