// What the runtime asks of the CUDA driver, as the mock sees it.
#include <set>
#include <utility>

#include "runtime/cuda/GpuContext.h"
#include "runtime/plan/PlanText.h"
#include "tests/api/Harness.h"

namespace pipec::test {
namespace {

using Names = std::vector<std::string>;

class DriverTest : public Harness {
 protected:
  void SetUp() override {
    if (!mock()) GTEST_SKIP() << "needs the mock";
    Harness::SetUp();
  }

  /// The calls since the last time, without those that only manage contexts and modes.
  static Names work() {
    std::erase_if(mock()->calls, [](const std::string& name) {
      return name.starts_with("cuCtx") || name.starts_with("cuThread") || name == "cuStreamIsCapturing";
    });
    return std::exchange(mock()->calls, {});
  }

  pipec_status tryToLoad(const std::string& text) {
    unload();
    return pipec_load_memory(text.data(), text.size(), 0, &program);
  }
};

TEST_F(DriverTest, AWarmRunOnlyLaunches) {
  load("input xs: [i32]\noutput ys = xs + 1\noutput total = sum(xs)");
  useStream();
  setInput("xs", counting(100));
  ASSERT_OK(run());
  mock()->kernel = nullptr;
  mock()->workByStream.clear();
  work();
  const int64_t allocations = heapAllocations();
  ASSERT_OK(pipec_start(call));
  EXPECT_EQ(heapAllocations(), allocations);
  EXPECT_EQ(work(), Names{"cuLaunchKernel"});

  int64_t count = 0;
  ASSERT_OK(pipec_count(call, out("ys"), &count));
  setOutput<int32_t>("ys", 100);
  setOutput<int64_t>("total", 1);
  ASSERT_OK(pipec_start(call));
  EXPECT_EQ(work(), Names{"cuLaunchKernel"});
  EXPECT_EQ(mock()->workByStream, (std::map<void*, int>{{stream, 2}}));
}

TEST_F(DriverTest, AWarmRunWithTemporariesAllocatesNothing) {
  load(kLookUp);
  setInput("xs", counting(10));
  setInput("at", Ints(100, 1));
  for (int round = 0; round < 3; ++round) ASSERT_OK(run());
  mock()->kernel = nullptr;
  work();
  const int64_t allocations = heapAllocations();
  ASSERT_OK(pipec_start(call));
  EXPECT_EQ(heapAllocations(), allocations);
  const Names calls = work();
  EXPECT_EQ(std::set(calls.begin(), calls.end()), (std::set<std::string>{"cuLaunchKernel", "cuMemsetD8Async"}));
}

TEST_F(DriverTest, UsesTheCurrentContextOrTheOneAskedFor) {
  load("output x = 1");
  EXPECT_EQ(pipec_describe(program)->gpu, 0);
  {
    const rt::cuda::GpuContext second(1);
    const rt::cuda::ContextScope scope = second.enter();
    mock()->calls.clear();
    load("output x = sum(range(9))");
    EXPECT_EQ(pipec_describe(program)->gpu, 1);
    ASSERT_OK(run());
    EXPECT_EQ(std::ranges::count(mock()->calls, "cuDevicePrimaryCtxRetain"), 0);
    ASSERT_OK(tryToLoad(file));
    EXPECT_EQ(pipec_describe(program)->gpu, 0);
    EXPECT_EQ(rt::cuda::findGpu(PIPEC_CURRENT_GPU), 1);
    unload();
  }
  EXPECT_TRUE(fails(pipec_load_memory(file.data(), file.size(), 2, &program), PIPEC_ERROR_DEVICE, "find GPU 2"));
}

TEST_F(DriverTest, ABufferIsReusedOnlyIfItsLastUseWasOnTheCallsStream) {
  load("input xs: [i32]\noutput ys = xs + 1");
  useStream();
  setInput("xs", counting(9));
  ASSERT_OK(pipec_start(call));
  const auto workAfterReleaseOn = [&](void* last) {
    pipec_buffer* buffer = nullptr;
    work();
    EXPECT_OK(pipec_take(call, out("ys"), &buffer));
    pipec_buffer_release(buffer, last);
    EXPECT_OK(pipec_start(call));
    return work();
  };
  EXPECT_EQ(workAfterReleaseOn(stream), Names{"cuLaunchKernel"});
  EXPECT_EQ(workAfterReleaseOn(nullptr), (Names{"cuMemFree_v2", "cuMemAlloc_v2", "cuLaunchKernel"}));
}

TEST_F(DriverTest, ABufferForAnotherStreamIsFreedWhenReleased) {
  load("input xs: [i32]\noutput ys = xs + 1");
  useStream();
  setInput("xs", counting(100));
  ASSERT_OK(run());
  pipec_buffer* ys = nullptr;
  ASSERT_OK(pipec_take(call, out("ys"), &ys));
  const auto address = reinterpret_cast<rt::Address>(pipec_buffer_data(ys));
  ASSERT_TRUE(mock()->blocks.contains(address));
  pipec_buffer_release(ys, PIPEC_ANY_STREAM);
  EXPECT_FALSE(mock()->blocks.contains(address));
  work();
  ASSERT_OK(pipec_start(call));
  EXPECT_EQ(std::ranges::count_if(work(), [](const std::string& name) { return name.starts_with("cuMemFree"); }), 0);
}

TEST_F(DriverTest, SaysWhyAFileDoesNotLoad) {
  const auto refuses = [&](const std::string& text, const char* message) {
    EXPECT_TRUE(fails(tryToLoad(text), PIPEC_ERROR_FILE, message));
    EXPECT_EQ(program, nullptr);
  };
  const rt::Plan plan{.kernels = {{"k", 256, 170'000, 0}}};
  const std::string good = rt::embedPlan(plan, ".version 8.0\n.target sm_90\n");
  ASSERT_OK(tryToLoad(good + '\0'));
  refuses(good.substr(0, good.size() - 2), "the compiled file is damaged");
  refuses("", "not made by `pipec compile`");
  refuses("// pipe-plan 3\n", "has format 3, which needs a newer Pipe");
  mock()->newestPtx = 7.4;
  refuses(good, "the NVIDIA driver, for CUDA 11.4, is too old for PTX version 8.0");
  mock()->arch = 86;
  refuses(good, "compiled for sm_90, and this GPU is only sm_86");
  mock()->arch = 120;
  mock()->sharedBytes = 99 << 10;
  refuses(good, "170000 bytes of shared memory in a block, but this GPU has 101376: compile it with --arch sm_120");
  EXPECT_TRUE(fails(pipec_load_file(PIPEC_TEST_INPUTS, 0, &program), PIPEC_ERROR_FILE, "Is a directory"));
}

}  // namespace
}  // namespace pipec::test
