#include "compiler/devices/sim/Block.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <utility>

#include "compiler/devices/sim/Poison.h"

namespace pipec::host::sim {
namespace {

/// Keeping to one block for a while means that fewer turns go to blocks that can only wait for it.
constexpr uint32_t kWarpTurnsPerTurn = 8;

}  // namespace

void Block::fit(const rt::Kernel& kernel) {
  warpCount_ = kernel.threads / kWarpSize;
  sharedBytes_ = kernel.sharedBytes;
  while (warps_.size() < warpCount_) warps_.push_back(std::make_unique<Warp>());
  if (!shared_.bytes().data() || shared_.bytes().size() < sharedBytes_) shared_ = Mapping(sharedBytes_);
}

void Block::start(const Invocation& invocation, uint32_t index, uint32_t blocks) {
  index_ = index;
  runnable_ = allWarps();
  exited_ = early_ = 0;
  advanced_ = true;
  std::byte* shared = shared_.tail(sharedBytes_);
  std::fill_n(shared, sharedBytes_, kPoison);
  for (uint32_t warp = 0; warp < warpCount_; ++warp) {
    warps_[warp]->start(invocation, {warp * kWarpSize, index, blocks, 0, shared});
  }
}

Block::State Block::run(Random& random) {
  do {
    uint32_t warp = chooseWarp(random);
    uint32_t bit = 1U << warp;
    switch (warps_[warp]->run(random)) {
      case Stop::Shuffle:
      case Stop::Ballot: break;
      case Stop::Pause: paused_ |= bit; return State::Paused;
      case Stop::Exit: exited_ |= bit; [[fallthrough]];
      case Stop::Barrier:
        runnable_ &= ~bit;
        advanced_ = true;
        if (const uint32_t expected = warps_[warp]->warpsAtBarrier(); expected > 0) {
          early_ |= bit;
          if (std::cmp_equal(std::popcount(early_), expected)) runnable_ |= std::exchange(early_, 0);
        }
        break;
    }
    if (exited_ == allWarps()) return State::Finished;
    if (runnable_ == 0) openBarrier();
  } while (!random.oneIn(kWarpTurnsPerTurn));
  return State::Running;
}

bool Block::takeStalled() {
  bool stalled = !advanced_ && (runnable_ & ~paused_) == 0;
  advanced_ = false;
  paused_ = 0;
  return stalled;
}

uint32_t Block::chooseWarp(Random& random) const {
  uint32_t candidates = runnable_;
  for (uint32_t skip = random.below(std::popcount(runnable_)); skip > 0; --skip) candidates &= candidates - 1;
  return std::countr_zero(candidates);
}

void Block::openBarrier() {
  if (early_ != 0) {
    throw std::logic_error(fmt::format("warp {} of block {} waits at a barrier for warps that have left their kernel",
                                       std::countr_zero(early_), index_));
  }
  if (exited_ != 0) {
    throw std::logic_error(fmt::format("warp {} of block {} exited while warp {} waits at a barrier",
                                       std::countr_zero(exited_), index_, std::countr_one(exited_)));
  }
  runnable_ = allWarps();
}

}  // namespace pipec::host::sim
