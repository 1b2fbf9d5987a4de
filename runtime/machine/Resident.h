// The host's side of a loop that has a resident kernel: when to hand it the run, and how.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <vector>

#include "runtime/machine/Device.h"
#include "runtime/machine/Workspace.h"
#include "runtime/plan/LoopForecast.h"
#include "runtime/plan/Residence.h"

namespace pipec::rt {

class Resident {
 public:
  /// The arguments must outlive it.
  Resident(const Plan& plan, const Loop& loop, Device& device, Kernels& kernels, Workspace& workspace);

  const Loop& loop() const { return loop_; }
  const std::vector<Point>& points() const { return points_; }

  /// Forgets the sizes of the run before, and how its stays went.
  void begin() {
    course_ = {};
    wordBlocks_.clear();
  }
  /// Of what the host does in the loop, which the kernel is then given room for.
  void noteColumn(size_t bytes) { course_.largestColumn = std::max(course_.largestColumn, bytes); }
  void noteLaunch(int64_t blocks) { course_.mostBlocks = std::max(course_.mostBlocks, blocks); }

  /// The launch that carries on with a further round of this loop or of one inside it, if that seems worth while.
  struct Stay {
    Grid grid;
    std::array<Word, 1 + static_cast<size_t>(ResidentArgument::Count)> arguments;
  };
  std::optional<Stay> enter(const Loop& again, std::span<const int64_t> registers);
  /// Waits for that launch, takes the run back, and gives the point at which it stopped.
  uint32_t leave(std::span<int64_t> registers);

  /// The registers that only the device has, each with its address there, or zero if that is not known.
  using Distant = std::map<Register, Address>;
  /// Has `launch` start the whole loop with no wait, and makes the run what it will be after that. Or else says why
  /// not.
  Obstacle runAlone(std::span<int64_t> registers, Distant& distant, const std::function<void(const Stay&)>& launch);

 private:
  struct Course {
    size_t largestColumn = 0;
    int64_t mostBlocks = 1;
    int64_t rounds = 0;    ///< That the host has run since the last try.
    int64_t failures = 0;  ///< Tries in a row that did not pay.
  };

  std::optional<Stay> provide(uint32_t firstPoint);
  Facts factsOf(std::span<const int64_t> registers, const Distant& distant) const;
  void describe(std::span<const int64_t> registers, bool isPatient);
  /// Its parts are at the start of the spare buffer.
  Stay stayAt(Address words, uint32_t firstPoint, int64_t blocks, int64_t parts, size_t partBytes, bool isAlone) const;

  const Plan& plan_;
  const Loop& loop_;
  Device& device_;
  Kernels& kernels_;
  Workspace& workspace_;
  std::vector<Point> points_;
  ResidentWords layout_;
  std::vector<Word> words_;
  Address wordsAddress_ = 0;
  Course course_;
  std::vector<Block> wordBlocks_;  ///< Which hold the distant registers.
};

}  // namespace pipec::rt
