#include "compiler/devices/sim/Simulator.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <stdexcept>

#include "compiler/devices/sim/Launch.h"

namespace pipec::host::sim {
namespace {

constexpr uint32_t kMaxThreads = 1024;
constexpr int64_t kMaxBlocks = INT32_MAX;

void checkShape(uint32_t threads, int64_t blocks) {
  if (threads == 0 || threads > kMaxThreads || threads % kWarpSize != 0 || blocks < 1 || blocks > kMaxBlocks) {
    throw std::logic_error(fmt::format("cannot launch {} blocks of {} threads", blocks, threads));
  }
}

}  // namespace

void Simulator::launch(const rt::Kernel& kernel, const Invocation& invocation, int64_t blocks) {
  try {
    checkShape(kernel.threads, blocks);
    std::span<Block> slots = std::span(slots_).first(std::min<size_t>(blocks, kResidency));
    for (Block& slot : slots) slot.fit(kernel);
    Launch(invocation, static_cast<uint32_t>(blocks), random_.next()).run(slots);
  } catch (const std::logic_error& fault) {
    throw std::logic_error(fmt::format("in simulated kernel `{}`: {}", kernel.name, fault.what()));
  }
}

}  // namespace pipec::host::sim
