#include "runtime/host/ThreadPool.h"

#include <gtest/gtest.h>

#include <atomic>

#include "compiler/devices/host/Abi.h"
#include "runtime/host/Resources.h"
#include "tests/unit/ScopedVariable.h"

namespace pipec::host {
namespace {

TEST(ThreadPool, ATaskMayWaitForAnEarlierOne) {
  for (unsigned threads : {1, 2, 5}) {
    ThreadPool pool(threads);
    for (int64_t count = 0; count < 30; ++count) {
      std::atomic<int64_t> done = 0;
      pool.forEach(count, [&](int64_t index) {
        while (done != index) pipecCpuPause();
        ++done;
      });
      ASSERT_EQ(done, count);
    }
  }
}

TEST(ThreadPool, AnErrandRunsBesideItsCallerAndBesideAJob) {
  ThreadPool pool(2);
  std::atomic<int> stage = 0;
  Errand errand(
      [&] {
        for (stage = 1; stage != 2;) std::this_thread::yield();
      },
      pool);
  while (stage != 1) std::this_thread::yield();
  std::atomic<int> done = 0;
  pool.forEach(5, [&](int64_t) { ++done; });
  EXPECT_EQ(done, 5);
  stage = 2;
}

TEST(ThreadPool, APoolOfOneLeavesErrandsToWhoeverWaits) {
  ThreadPool pool(1);
  std::thread::id runner;
  Errand first([&] { runner = std::this_thread::get_id(); }, pool);
  Errand second([] { throw std::range_error("no"); }, pool);
  EXPECT_THROW(second.finish(), std::range_error);
  EXPECT_TRUE(runner == std::this_thread::get_id());
}

TEST(ThreadPool, SubmittedWorkStartsInOrderAndPassesOnWhatItThrows) {
  for (unsigned threads : {1, 2}) {
    ThreadPool pool(threads);
    int started = 0;
    std::vector<std::future<int>> turns(30);
    for (auto& turn : turns) turn = pool.submit([&] { return started++; });
    EXPECT_THROW(pool.submit([] { throw std::range_error("no"); }).get(), std::range_error);
    for (int i = 0; i < 30; ++i) EXPECT_EQ(turns[i].get(), i);
  }
}

TEST(ThreadPool, TheEnvironmentChoosesItsSize) {
  test::ScopedVariable three("PIPEC_THREADS", "3");
  EXPECT_EQ(usableThreads(), 3U);
  test::ScopedVariable nonsense("PIPEC_THREADS", "many");
  EXPECT_GE(usableThreads(), 1U);
}

}  // namespace
}  // namespace pipec::host
