// Large copies between the host and the GPU, as the mock sees them.
#include <numeric>

#include "runtime/api/Gpu.h"
#include "runtime/machine/MemoryPool.h"
#include "runtime/values/Error.h"
#include "tests/api/Harness.h"

namespace pipec::test {
namespace {

/// Enough for two threads, and no whole number of pieces.
constexpr size_t kItems = (17 << 18) + 5;
constexpr size_t kBytes = kItems * sizeof(int32_t);

class StagingTest : public Harness {
 protected:
  void SetUp() override {
    if (!mock()) GTEST_SKIP() << "needs the mock";
    Harness::SetUp();
    gpu = rt::Gpu(0).openDevice();
    block = rt::allocateBlock(*gpu, kBytes);
    std::iota(items.begin(), items.end(), 0);
  }

  void TearDown() override {
    block.reset();
    gpu.reset();
    Harness::TearDown();
  }

  Ints roundTrip(std::span<const int32_t> sent) {
    Ints back(sent.size());
    gpu->upload(*block, std::as_bytes(sent));
    gpu->download(std::as_writable_bytes(std::span(back)), *block);
    return back;
  }

  static int64_t callsOf(const char* name) { return std::ranges::count(mock()->calls, name); }

  std::shared_ptr<rt::Device> gpu;
  rt::Block block;
  Ints items = Ints(kItems);
};

TEST_F(StagingTest, LargeCopiesGoInPiecesThroughPinnedMemory) {
  EXPECT_TRUE(roundTrip(items) == items);
  EXPECT_GT(callsOf("cuMemcpyHtoDAsync_v2"), 2);
  EXPECT_EQ(mock()->pageableBytes, 0U);

  mock()->calls.clear();
  roundTrip(items);
  EXPECT_EQ(callsOf("cuMemHostAlloc"), 0);
}

TEST_F(StagingTest, WaitsForEarlierWorkFirst) {
  gpu->zero(*block, kBytes);
  mock()->calls.clear();
  gpu->upload(*block, std::as_bytes(std::span(items)));
  const auto& calls = mock()->calls;
  EXPECT_TRUE(std::ranges::find(calls, "cuStreamSynchronize") < std::ranges::find(calls, "cuMemcpyHtoDAsync_v2"));
}

TEST_F(StagingTest, SmallAndPinnedMemoryIsCopiedAsItIs) {
  gpu->upload(*block, std::as_bytes(std::span(items).first(1000)));
  EXPECT_EQ(mock()->pageableBytes, 4000U);
  mock()->pinned[items.data()] = kBytes;
  gpu->upload(*block, std::as_bytes(std::span(items)));
  EXPECT_EQ(callsOf("cuMemcpyHtoDAsync_v2"), 2);
  EXPECT_EQ(callsOf("cuMemHostAlloc"), 0);
}

TEST_F(StagingTest, AFailureOnAnyThreadIsReportedAndSpoilsNothing) {
  for (const int call : {5, 6, 8, 11, 20}) {
    mock()->callsUntilFailure = call;
    EXPECT_THROW(roundTrip(items), rt::Error) << call;
  }
  EXPECT_TRUE(roundTrip(items) == items);
}

}  // namespace
}  // namespace pipec::test
