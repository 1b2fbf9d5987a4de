#include <gtest/gtest.h>

#include <numeric>
#include <vector>

#include "compiler/backend/Jit.h"
#include "compiler/devices/host/Devices.h"
#include "runtime/host/Resources.h"
#include "tests/unit/Assembly.h"

namespace pipec::host {
namespace {

template <typename T>
std::vector<T> download(rt::Device& device, rt::Address from, size_t count) {
  std::vector<T> items(count);
  device.download(std::as_writable_bytes(std::span(items)), from);
  return items;
}

class EitherDevice : public testing::TestWithParam<std::unique_ptr<rt::Device> (*)()> {
 protected:
  std::unique_ptr<rt::Device> device_ = GetParam()();
};

INSTANTIATE_TEST_SUITE_P(, EitherDevice, testing::Values(makeCpuDevice, makeSimDevice));

TEST_P(EitherDevice, PacksAStridedColumn) {
  for (int64_t count : {0, 1, 7, 1'500'001}) {
    std::vector<int32_t> pairs(2 * count);
    std::iota(pairs.begin(), pairs.end(), 0);
    rt::Address from = device_->allocate(8 * count);
    rt::Address to = device_->allocate(4 * count);
    ASSERT_TRUE(from != 0 && to != 0 && from % 16 == 0 && to % 16 == 0);
    device_->upload(from, std::as_bytes(std::span(pairs)));
    device_->copy({to, 4, {from + 8 * count - 4, count, -8}, 4});
    std::vector<int32_t> odds = download<int32_t>(*device_, to, count);
    for (int64_t i = 0; i < count; ++i) ASSERT_EQ(odds[i], 2 * (count - i) - 1);
    device_->zero(to, 4 * count);
    EXPECT_EQ(download<int32_t>(*device_, to, count), std::vector<int32_t>(count));
    device_->release(from, 8 * count);
    device_->release(to, 4 * count);
  }
}

TEST_P(EitherDevice, RefusesMoreMemoryThanThereIs) {
  EXPECT_EQ(device_->allocate(2 * availableMemory()), 0U);
  EXPECT_EQ(device_->allocate(SIZE_MAX), 0U);
}

TEST(CpuDevice, CountsBlocksThatAreNotTouchedYet) {
  auto device = makeCpuDevice();
  size_t most = availableMemory() / 4 * 3;
  rt::Address first = device->allocate(most);
  if (first == 0) GTEST_SKIP() << "the system does not overcommit";
  EXPECT_EQ(device->allocate(most), 0U);
  device->release(first, most);
}

TEST(CpuDevice, RunsEveryBlock) {
  backend::Unit unit = test::assemble(backend::makeHostUnit(), R"(
declare void @pipecCpuPause()
define void @k(ptr %arguments, i64 %block, i64 %blocks) {
  call void @pipecCpuPause()
  %frame = load ptr, ptr %arguments
  %at = getelementptr i64, ptr %frame, i64 %block
  %left = sub i64 %blocks, %block
  store i64 %left, ptr %at
  ret void
})");
  auto kernels = loadCpuKernels(emitObject(unit, backend::Effort::Quick), std::vector<rt::Kernel>{{"k", 1, 0, 0}});
  std::vector<int64_t> frame(3);
  kernels->launch(0, {3}, std::vector{reinterpret_cast<Word>(frame.data())});
  EXPECT_EQ(frame, (std::vector<int64_t>{3, 2, 1}));
}

TEST(SimDevice, RunsEveryThread) {
  backend::Unit unit = test::assemble(backend::makeHostUnit(), R"(
declare i32 @pipecSimBallot(ptr, i32)
define void @k(ptr %arguments, ptr %self) {
  %thread = load i32, ptr %self
  %votes = call i32 @pipecSimBallot(ptr %self, i32 %thread)
  %frame = load ptr, ptr %arguments
  %at = getelementptr i32, ptr %frame, i32 %thread
  store i32 %votes, ptr %at
  ret void
})");
  auto kernels = loadSimKernels(emitObject(unit, backend::Effort::Quick), std::vector<rt::Kernel>{{"k", 32, 0, 0}}, 0);
  std::vector<uint32_t> frame(32);
  kernels->launch(0, {1, 32}, std::vector{reinterpret_cast<Word>(frame.data())});
  EXPECT_EQ(frame, std::vector<uint32_t>(32, ~1U));
}

TEST(SimDevice, PoisonsNewBlocks) {
  auto device = makeSimDevice();
  EXPECT_GT(download<float>(*device, device->allocate(4), 1)[0], 1e30);
}

TEST(SimDevice, ReportsAWriteJustOutsideABlock) {
  for (int offset : {-1, 5}) {
    auto device = makeSimDevice();
    rt::Address block = device->allocate(5);
    device->zero(block + offset, 1);
    device->release(block, 5);
    EXPECT_THROW(download<char>(*device, device->allocate(1), 1), std::logic_error);
  }
}

}  // namespace
}  // namespace pipec::host
