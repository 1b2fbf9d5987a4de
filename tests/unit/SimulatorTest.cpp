#include "compiler/devices/sim/Simulator.h"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "compiler/devices/host/Devices.h"

namespace pipec::host::sim {
namespace {

constexpr uint32_t kThreads = 128;
constexpr uint32_t kSharedBytes = 4 * kThreads;

template <typename Body>
void launch(Simulator& simulator, int64_t blocks, Body body, uint32_t threads = kThreads) {
  SimKernel entry = [](const Word* arguments, SimThread* self) { (*reinterpret_cast<Body*>(arguments[0]))(self); };
  auto argument = reinterpret_cast<Word>(&body);
  simulator.launch({"probe", threads, kSharedBytes, 0}, {entry, &argument}, blocks);
}

uint32_t* sharedWords(SimThread* self) { return reinterpret_cast<uint32_t*>(self->shared); }

/// Long enough for the launch to spread over the thread pool.
void dawdle() { std::this_thread::sleep_for(std::chrono::milliseconds(60)); }

class Simulation : public testing::Test {
 protected:
  template <typename Body>
  void expectFault(const char* message, int64_t blocks, const Body& body) {
    try {
      launch(simulator_, blocks, body);
      ADD_FAILURE() << "no fault";
    } catch (const std::logic_error& fault) {
      EXPECT_PRED_FORMAT2(testing::IsSubstring, "`probe`", fault.what());
      EXPECT_PRED_FORMAT2(testing::IsSubstring, message, fault.what());
    }
    EXPECT_NO_THROW(launch(simulator_, 7, pipecSimBarrier));
  }

  Simulator simulator_{1};
};

TEST_F(Simulation, RunsEachThreadOnce) {
  for (uint32_t threads : {32, 1024, 96}) {
    for (uint32_t blocks : {1, 6, 12}) {
      std::vector<int> runs(threads * blocks);
      auto count = [&](SimThread* self) { runs[self->block * threads + self->thread] += self->blocks; };
      launch(simulator_, blocks, count, threads);
      EXPECT_EQ(runs, std::vector<int>(threads * blocks, blocks));
    }
  }
}

TEST_F(Simulation, ShufflesAndVotes) {
  launch(simulator_, 3, [](SimThread* self) {
    uint32_t words[] = {self->thread, ~self->thread};
    pipecSimShuffle(self, words, 2, self->thread + 1);
    uint32_t source = self->thread / 32 * 32 + (self->thread + 1) % 32;
    EXPECT_TRUE(words[0] == source && words[1] == ~source);
    EXPECT_EQ(pipecSimBallot(self, self->thread & 2), 0xCCCCCCCC);
  });
}

TEST_F(Simulation, ABarrierOrdersFreshlyPoisonedSharedMemory) {
  launch(simulator_, 20, [](SimThread* self) {
    EXPECT_EQ(sharedWords(self)[self->thread], 0x7B7B7B7BU);
    sharedWords(self)[self->thread] = self->block;
    pipecSimBarrier(self);
    EXPECT_EQ(sharedWords(self)[kThreads - 1 - self->thread], self->block);
  });
}

TEST_F(Simulation, AMissingWarpSyncShowsInEitherDirection) {
  std::atomic<int> sawTheWrite = 0;
  launch(simulator_, 40, [&](SimThread* self) {
    if (self->thread == 0) sharedWords(self)[0] = 1;
    if (self->thread == 1 && sharedWords(self)[0] == 1) ++sawTheWrite;
  });
  EXPECT_TRUE(sawTheWrite > 0 && sawTheWrite < 40);
}

TEST_F(Simulation, BlocksWaitForEarlierTicketsOnOneThreadOrMany) {
  std::atomic<uint32_t> tickets = 0;
  std::atomic<uint32_t> done = 0;
  launch(simulator_, 200, [&](SimThread* self) {
    if (self->thread == 0) {
      uint32_t ticket = tickets++;
      if (ticket == 100) dawdle();
      while (done != ticket) pipecSimPause(self);
    }
    pipecSimShuffle(self, nullptr, 0, 0);
    pipecSimBarrier(self);
    if (self->thread == kThreads - 1) ++done;
  });
  EXPECT_EQ(done, 200U);
}

TEST_F(Simulation, FindsALaneThatSkipsACollective) {
  expectFault("thread 5 has exited", 1, [](SimThread* self) {
    if (self->thread != 5) pipecSimBallot(self, 1);
  });
}

TEST_F(Simulation, FindsLanesAtDifferentCollectives) {
  expectFault("thread 1 is at a barrier", 1, [](SimThread* self) {
    self->thread == 1 ? pipecSimBarrier(self) : pipecSimShuffle(self, nullptr, 0, 0);
  });
}

TEST_F(Simulation, FindsAWarpThatSkipsABarrier) {
  expectFault("warp 2 of block 0 exited", 1, [](SimThread* self) {
    if (self->thread / 32 != 2) pipecSimBarrier(self);
  });
}

TEST_F(Simulation, FindsBlocksThatRelyOnStartingInOrder) {
  std::atomic<uint32_t> done = 0;
  expectFault("deadlock", 1000, [&](SimThread* self) {
    if (self->thread != 0) return;
    while (done != self->block) pipecSimPause(self);
    ++done;
  });
}

TEST_F(Simulation, FindsAReadBeyondABuffer) {
  auto device = makeSimDevice();
  auto* items = reinterpret_cast<volatile uint32_t*>(device->allocate(400));
  expectFault("out of bounds", 1, [&](SimThread* self) { sharedWords(self)[0] = items[self->thread]; });
}

TEST_F(Simulation, FindsAWriteBeyondSharedMemoryAfterSpreading) {
  std::atomic<uint32_t> tickets = 0;
  expectFault("out of bounds", 100, [&](SimThread* self) {
    if (self->thread != 0) return;
    uint32_t ticket = tickets++;
    if (ticket == 0) dawdle();
    if (ticket >= 50) sharedWords(self)[kThreads] = 0;
  });
}

TEST_F(Simulation, RefusesAPartialWarp) { EXPECT_THROW(launch(simulator_, 1, pipecSimBarrier, 48), std::logic_error); }

TEST(Simulator, TheSeedDecidesTheOrder) {
  auto order = [](uint64_t seed) {
    Simulator simulator(seed);
    std::vector<uint32_t> threads(8 * 32);
    std::atomic<size_t> next = 0;
    launch(simulator, 8, [&](SimThread* self) { threads[next++] = self->block * 32 + self->thread; }, 32);
    return threads;
  };
  EXPECT_EQ(order(1), order(1));
  EXPECT_NE(order(1), order(2));
}

}  // namespace
}  // namespace pipec::host::sim
