// A lane that stops switches straight to the next, so a collective costs one switch for each lane.
#include "compiler/devices/sim/Warp.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <string>

namespace pipec::host {
namespace sim {
namespace {

/// Unoptimised code gives every value a place on the stack. Only the pages that it touches cost memory.
constexpr size_t kStackBytes = size_t{1536} << 10;
/// Were all stacks to end at the same offset in a page, their hot lines would compete for the same few cache sets.
constexpr size_t kStackStagger = 256;
/// Keeping to one warp for a while keeps its stacks in the cache.
constexpr uint32_t kCollectivesPerTurn = 8;

Lane& laneOf(SimThread* thread) { return *static_cast<Lane*>(thread); }

uint32_t stopFor(Lane& lane, Stop stop, uint32_t wordCount = 0) {
  lane.stop = stop;
  lane.wordCount = static_cast<uint16_t>(wordCount);
  lane.switchTo(*lane.next);
  return lane.operand;
}

void runLane(Fiber& fiber) {
  auto& lane = static_cast<Lane&>(fiber);
  lane.invocation->kernel(lane.invocation->arguments, &lane);
  stopFor(lane, Stop::Exit);
}

bool agree(const Lane& one, const Lane& other) { return one.stop == other.stop && one.wordCount == other.wordCount; }

std::string describe(const Lane& lane) {
  switch (lane.stop) {
    case Stop::Shuffle: return fmt::format("thread {} is at a shuffle of {} words", lane.thread, lane.wordCount);
    case Stop::Ballot: return fmt::format("thread {} is at a ballot", lane.thread);
    case Stop::Barrier: return fmt::format("thread {} is at a barrier", lane.thread);
    case Stop::Pause: return fmt::format("thread {} is paused", lane.thread);
    case Stop::Exit: return fmt::format("thread {} has exited", lane.thread);
  }
  __builtin_unreachable();
}

}  // namespace

Warp::Warp() {
  for (Mapping& stack : stacks_) stack = Mapping(kStackBytes);
}

void Warp::start(const Invocation& invocation, const SimThread& first) {
  paused_ = false;
  for (uint32_t i = 0; i < kWarpSize; ++i) {
    Lane& lane = lanes_[i];
    static_cast<SimThread&>(lane) = {first.thread + i, first.block, first.blocks, 0, first.shared};
    lane.invocation = &invocation;
    lane.start(stacks_[i].bytes().first(kStackBytes - i * kStackStagger), runLane);
  }
}

Stop Warp::run(Random& random) {
  for (;;) {
    home_.switchTo(*chain(random));
    Stop stop = meet();
    if ((stop != Stop::Shuffle && stop != Stop::Ballot) || random.oneIn(kCollectivesPerTurn)) return stop;
  }
}

/// Links the lanes that can run. Of any two, either is as likely to come first, so a missing warp sync shows.
Lane* Warp::chain(Random& random) {
  uint32_t flips = random.below(kWarpSize);
  Lane* first = &home_;
  for (uint32_t i = 0; i < kWarpSize; ++i) {
    Lane& lane = lanes_[i ^ flips];
    if (paused_ && lane.stop != Stop::Pause) continue;
    lane.next = first;
    first = &lane;
  }
  return first;
}

Stop Warp::meet() {
  const Lane& first = lanes_[0];
  if (!std::ranges::all_of(lanes_, [&](const Lane& lane) { return agree(lane, first); })) {
    paused_ = std::ranges::any_of(lanes_, [](const Lane& lane) { return lane.stop == Stop::Pause; });
    if (!paused_) reportDivergence();
    return Stop::Pause;
  }
  paused_ = false;
  if (first.stop == Stop::Shuffle) shuffle();
  if (first.stop == Stop::Ballot) ballot();
  return first.stop;
}

void Warp::reportDivergence() const {
  const Lane& other = *std::ranges::find_if(lanes_, [&](const Lane& lane) { return !agree(lane, lanes_[0]); });
  throw std::logic_error(
      fmt::format("a warp of block {} diverged: {} while {}", other.block, describe(lanes_[0]), describe(other)));
}

void Warp::shuffle() {
  for (uint32_t word = 0, count = lanes_[0].wordCount; word < count; ++word) {
    std::array<uint32_t, kWarpSize> passed;
    for (uint32_t i = 0; i < kWarpSize; ++i) passed[i] = lanes_[i].words[word];
    for (Lane& lane : lanes_) lane.words[word] = passed[lane.operand % kWarpSize];
  }
}

void Warp::ballot() {
  uint32_t votes = 0;
  for (uint32_t i = 0; i < kWarpSize; ++i) votes |= uint32_t{lanes_[i].operand != 0} << i;
  for (Lane& lane : lanes_) lane.operand = votes;
}

}  // namespace sim

void pipecSimBarrier(SimThread* self) { sim::stopFor(sim::laneOf(self), sim::Stop::Barrier); }

void pipecSimShuffle(SimThread* self, uint32_t* words, uint32_t count, uint32_t lane) {
  sim::Lane& caller = sim::laneOf(self);
  caller.words = words;
  caller.operand = lane;
  sim::stopFor(caller, sim::Stop::Shuffle, count);
}

uint32_t pipecSimBallot(SimThread* self, uint32_t vote) {
  sim::Lane& caller = sim::laneOf(self);
  caller.operand = vote;
  return sim::stopFor(caller, sim::Stop::Ballot);
}

void pipecSimPause(SimThread* self) { sim::stopFor(sim::laneOf(self), sim::Stop::Pause); }

}  // namespace pipec::host
