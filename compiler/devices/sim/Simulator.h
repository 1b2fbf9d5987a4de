// Runs GPU kernels that were compiled for the host, with a fiber for each thread, in a seeded random order.
//
// It finds what depends on the order of lanes, warps and blocks, divergent collectives, deadlock, stray accesses and
// reads of unwritten memory. It cannot find a missing fence, because the host orders memory more strongly than a GPU.
#pragma once

#include <array>
#include <cstdint>

#include "compiler/devices/sim/Block.h"
#include "compiler/devices/sim/Random.h"
#include "runtime/plan/Plan.h"

namespace pipec::host::sim {

class Simulator {
 public:
  static constexpr uint32_t kResidency = 6;

  explicit Simulator(uint64_t seed) : random_(seed) {}

  /// Throws `std::logic_error`, naming the kernel, if the launch breaks a rule of the GPU.
  void launch(const rt::Kernel& kernel, const Invocation& invocation, int64_t blocks);

 private:
  Random random_;
  std::array<Block, kResidency> slots_;
};

}  // namespace pipec::host::sim
