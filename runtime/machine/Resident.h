// The host's side of a loop that has a resident kernel: when to hand it the run, and how.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "runtime/machine/Device.h"
#include "runtime/machine/Workspace.h"
#include "runtime/plan/Residence.h"

namespace pipec::rt {

class Resident {
 public:
  /// The arguments must outlive it.
  Resident(const Plan& plan, const Loop& loop, Device& device, Kernels& kernels, Workspace& workspace);

  const Loop& loop() const { return loop_; }
  const std::vector<Point>& points() const { return points_; }

  /// Forgets the sizes of the run before, and how its stays went.
  void begin() { course_ = {}; }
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

 private:
  struct Course {
    size_t largestColumn = 0;
    int64_t mostBlocks = 1;
    int64_t rounds = 0;    ///< That the host has run since the last try.
    int64_t failures = 0;  ///< Tries in a row that did not pay.
  };

  std::optional<Stay> provide(uint32_t firstPoint);

  const Plan& plan_;
  const Loop& loop_;
  Device& device_;
  Kernels& kernels_;
  Workspace& workspace_;
  std::vector<Point> points_;
  ResidentWords layout_;
  std::vector<Word> words_;
  Course course_;
};

}  // namespace pipec::rt
