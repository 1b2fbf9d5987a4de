// What the runtime asks of the CUDA driver, as the mock sees it.
#include <set>
#include <utility>

#include "compiler/syntax/Source.h"
#include "runtime/cuda/GpuContext.h"
#include "runtime/plan/PlanText.h"
#include "tests/api/Harness.h"

namespace pipec::test {
namespace {

using Names = std::vector<std::string>;

constexpr const char* kFixture = PIPEC_TEST_INPUTS "/format1.ptx";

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

using FixtureTest = Harness;

TEST_F(FixtureTest, Format1OpensWholeAndRuns) {
  ASSERT_OK(pipec_load_file(kFixture, 0, &program));
  call = makeCall().release();
  const uint64_t u = 20;
  setInput("xs", Longs{5, 1, 9, 3, 7});
  ASSERT_OK(pipec_set_scalar(call, in("u"), &u));
  for (int round = 0; round < 2; ++round) {
    ASSERT_OK(run());
    EXPECT_EQ(read<int64_t>("host.6"), Longs{9});
    // The mock cannot run PTX.
    if (mock()) continue;
    EXPECT_EQ(read<int64_t>("kept"), (Longs{5, 9, 7}));
    EXPECT_EQ(read<uint8_t>("sorted"), (std::vector<uint8_t>{1, 5, 9}));
    EXPECT_EQ(read<int64_t>("patched"), (Longs{3, 1, 9, 3, 7}));
  }
}

TEST_F(FixtureTest, Format1HasEveryOperation) {
  const rt::Plan plan = rt::extractPlan(readSource(kFixture).text);
  std::set<rt::Arithmetic> operations;
  for (const rt::Instruction& instruction : plan.instructions()) {
    if (const auto* compute = std::get_if<rt::Compute>(&instruction)) operations.insert(compute->op);
  }
  EXPECT_EQ(operations.size(), 16U);
}

TEST_F(FixtureTest, Format1KeepsItsLoopsBranchesAndChecks) {
  ASSERT_OK(pipec_load_file(PIPEC_TEST_INPUTS "/format1_control.ptx", 0, &program));
  call = makeCall().release();
  constexpr int64_t kGenerated = 20'030'000, kKept = kGenerated / 8 * 7;
  std::string launches;
  // Writes the slots that the host reads, as the real kernels would.
  const auto standIn = [&](const std::string& name, int64_t, std::span<const Word> arguments) {
    auto* frame = reinterpret_cast<Word*>(arguments[0]);
    if (name == "pipe_scalar_2") frame[7] = 13;
    if (name == "pipe_pass_3") frame[10] = !launches.ends_with(" 3");
    if (name == "pipe_pass_4") frame[12] = kKept;
    launches += ' ' + name.substr(name.rfind('_') + 1);
  };
  if (mock()) mock()->kernel = standIn;
  setInput("xs", Ints{9, 3});
  ASSERT_OK(pipec_set_scalar(call, in("n"), &kGenerated));
  int64_t rounds = -1;
  ASSERT_OK(pipec_set_scalar(call, in("rounds"), &rounds));
  EXPECT_TRUE(fails(run(), PIPEC_ERROR_RUN, "format1_control.pipe:6:1: error: assertion failed: rounds must not"));
  rounds = 3;
  ASSERT_OK(pipec_set_scalar(call, in("rounds"), &rounds));
  ASSERT_OK(run());
  if (mock()) {
    EXPECT_EQ(launches, " 0 1 0 2 3 3 4 4 5 6 7 9 9 10");
  } else {
    EXPECT_EQ(read<int32_t>("halved"), (Ints{5, 2}));
    EXPECT_EQ(read<int64_t>("middle"), Longs{kGenerated - 1});
    EXPECT_EQ(read<uint8_t>("first"), std::vector<uint8_t>{255});
  }
}

TEST_F(FixtureTest, Format1KeepsItsRehearsalAndFindings) {
  ASSERT_OK(pipec_load_file(PIPEC_TEST_INPUTS "/format1_debug.ptx", 0, &program));
  call = makeCall().release();
  const auto failsTheTest = [](const std::string&, int64_t, std::span<const Word> arguments) {
    std::ranges::copy(Longs{2, 10, 0, 1, 4, 1, 2, 2, 2, 3, 22, 26}, reinterpret_cast<int64_t*>(arguments[0]));
  };
  if (mock()) mock()->kernel = failsTheTest;
  const int32_t k = 2;
  setInput("xs", Ints{9, 3, 1});
  ASSERT_OK(pipec_set_scalar(call, in("k"), &k));
  EXPECT_TRUE(fails(run(), PIPEC_ERROR_RUN, "^~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~\n  a = 10, from items [0:1]\n"));
  EXPECT_TRUE(fails(run(), PIPEC_ERROR_RUN, "op(a, op(b, c)) = 26"));
}

}  // namespace
}  // namespace pipec::test
