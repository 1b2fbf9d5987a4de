#include "compiler/devices/host/ThreadPool.h"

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

TEST(ThreadPool, TheEnvironmentChoosesItsSize) {
  test::ScopedVariable three("PIPEC_THREADS", "3");
  EXPECT_EQ(usableThreads(), 3U);
  test::ScopedVariable nonsense("PIPEC_THREADS", "many");
  EXPECT_GE(usableThreads(), 1U);
}

}  // namespace
}  // namespace pipec::host
