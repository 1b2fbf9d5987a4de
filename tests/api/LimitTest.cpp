// Runs in chunks behind the C API. The script only copies, since the mock runs no kernels but the runtime's own.
#include "compiler/driver/load/Program.h"
#include "compiler/driver/run/MemoryLimit.h"
#include "tests/api/Harness.h"

namespace pipec::test {
namespace {

constexpr const char* kCopy = "input xs: [i32]\noutput ys = xs";
constexpr int32_t kItems = 1'000'003;
constexpr size_t kLimit = 1 << 20;

class LimitTest : public Harness, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    Harness::SetUp();
    load(kCopy, GetParam());
    if (GetParam() == std::string("gpu")) {
      setInput("xs", items);
      driver::setMemoryLimit(*call, kLimit);
      EXPECT_TRUE(fails(run(), PIPEC_ERROR_MEMORY, "a compiled file cannot be split"));
      unload();
      program = new pipec_program{driver::compile({"test.pipe", kCopy}, {{.cache = false}, driver::DeviceChoice::Gpu})};
      call = makeCall().release();
    }
    setInput("xs", items);
    driver::setMemoryLimit(*call, kLimit);
  }

  const Ints items = counting(kItems);
};

TEST_P(LimitTest, OutputsAreReadAndTaken) {
  ASSERT_OK(run());
  EXPECT_GT(pipec_stats(call)->chunks, 3);
  EXPECT_TRUE(read<int32_t>("ys") == items);
  pipec_buffer* buffer = nullptr;
  ASSERT_OK(pipec_take(call, out("ys"), &buffer));
  EXPECT_TRUE(
      fails(pipec_read(call, out("ys"), allocate(kItems * sizeof(int32_t)), kItems), PIPEC_ERROR_CALL, "taken"));

  driver::setMemoryLimit(*call, 0);
  ASSERT_OK(pipec_set_input(call, in("xs"), pipec_buffer_data(buffer), kItems, sizeof(int32_t), 0));
  ASSERT_OK(run());
  EXPECT_EQ(pipec_stats(call)->chunks, 0);
  EXPECT_TRUE(read<int32_t>("ys") == items);
  pipec_buffer_release(buffer, PIPEC_ANY_STREAM);
}

TEST_P(LimitTest, OutputsReachTheCallersBuffers) {
  ASSERT_OK(pipec_set_input(call, in("xs"), items.data(), kItems, sizeof(int32_t), PIPEC_HOST_MEMORY));
  const std::span length = setOutput<int64_t>("ys:length", 1);
  const std::span room = setOutput<int32_t>("ys", kItems);
  ASSERT_OK(run());
  EXPECT_EQ(length[0], kItems);
  EXPECT_TRUE(copyOf(room) == items);

  ASSERT_OK(pipec_set_output(call, out("ys"), &room.back(), kItems, -int64_t{sizeof(int32_t)}, 0));
  ASSERT_OK(run());
  EXPECT_TRUE(Ints(room.rbegin(), room.rend()) == items);

  setOutput<int32_t>("ys", kItems - 1);
  EXPECT_TRUE(fails(run(), PIPEC_ERROR_TOO_SMALL, "needs room for 1000003 items"));
}

TEST_P(LimitTest, ACaptureOnAnotherStreamGoesOn) {
  if (!mock()) GTEST_SKIP() << "needs the mock";
  int other = 0;
  mock()->capturing = &other;
  ASSERT_OK(run());
  EXPECT_GT(pipec_stats(call)->chunks, 3);
  EXPECT_TRUE(mock()->misuses.empty());
  mock()->capturing = nullptr;
}

INSTANTIATE_TEST_SUITE_P(, LimitTest, testing::Values("cpu", "sim", "gpu"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace pipec::test
