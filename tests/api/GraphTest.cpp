// Runs that are captured in a CUDA graph.
#include <dlfcn.h>

#include "runtime/api/Call.h"
#include "runtime/cuda/GpuContext.h"
#include "tests/api/Harness.h"

namespace pipec::test {
namespace {

/// On a real GPU too.
class GraphTest : public Harness {
 protected:
  void SetUp() override {
    Harness::SetUp();
    if (!mock()) callDriver("cuStreamCreate", &stream, rt::cuda::kStreamNonBlocking);
  }

  void beginCapture() { mock() ? void(mock()->capturing = stream) : callDriver("cuStreamBeginCapture_v2", stream, 0); }

  void endCapture() {
    if (mock()) return void(mock()->capturing = nullptr);
    void* graph = nullptr;
    callDriver("cuStreamEndCapture", stream, &graph);
    callDriver("cuGraphInstantiateWithFlags", &instance_, graph, uint64_t{0});
  }

  void replay() {
    if (mock()) return void(std::ranges::for_each(mock()->graph, [](const auto& node) { node(); }));
    callDriver("cuGraphLaunch", instance_, stream);
    callDriver("cuStreamSynchronize", stream);
  }

 private:
  template <typename... Arguments>
  static void callDriver(const char* name, Arguments... arguments) {
    static const rt::cuda::GpuContext context(0);
    const rt::cuda::ContextScope scope = context.enter();
    void* function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
    ASSERT_EQ(reinterpret_cast<int (*)(Arguments...)>(function)(arguments...), 0) << name;
  }

  void* instance_ = nullptr;
};

TEST_F(GraphTest, AGraphReplaysAndReportsItsFailures) {
  load(kLookUp);
  const std::span xs = onDevice(counting(4, 10));
  const std::span at = onDevice(Ints{1, 2});
  const std::span ys = onDevice(Ints(2));
  beginCapture();
  useStream();
  ASSERT_OK(pipec_set_input(call, in("xs"), xs.data(), 4, 4, 0));
  ASSERT_OK(pipec_set_input(call, in("at"), at.data(), 2, 4, 0));
  ASSERT_OK(pipec_set_output(call, out("ys"), ys.data(), 2, 4, 0));
  ASSERT_OK(pipec_start(call));
  EXPECT_TRUE(fails(pipec_finish(call), PIPEC_ERROR_CALL, "capturing a graph"));
  endCapture();
  EXPECT_EQ(copyOf(ys), (Ints{0, 0}));

  replay();
  EXPECT_EQ(copyOf(ys), (Ints{30, 10}));
  at[0] = 4;
  replay();
  at[0] = 3;
  replay();
  EXPECT_TRUE(fails(pipec_finish(call), PIPEC_ERROR_RUN, "index 4"));
  xs[3] = 50;
  replay();
  ASSERT_OK(pipec_finish(call));
  EXPECT_EQ(read<int32_t>("top"), Ints{50});

  // Later runs, even one short of memory, leave the graph its blocks.
  setInput("at", Ints(9000, 1));
  setOutput<int32_t>("ys", 9000);
  if (mock()) {
    mock()->allocationsUntilFailure = 1;
    mock()->calls.clear();
  }
  ASSERT_OK(run());
  EXPECT_TRUE(!mock() || std::ranges::count(mock()->calls, "cuMemFree_v2") == 0);
  replay();
  EXPECT_EQ(copyOf(ys), (Ints{70, 50}));
}

TEST_F(GraphTest, ARunThatMustWaitIsNotCaptured) {
  load("input xs: [i32]\noutput ys = range(sum(xs))");
  useStream();
  setInput("xs", counting(3));
  beginCapture();
  EXPECT_TRUE(fails(pipec_start(call), PIPEC_ERROR_CALL, "cannot wait for a stream that is capturing a graph"));
  endCapture();
  ASSERT_OK(run());
  EXPECT_EQ(read<int64_t>("ys"), (Longs{0, 1, 2}));
}

/// The mock has no resident kernels, so without a real GPU the simulator does the work of the recorded run.
class RecordedLoopTest : public GraphTest {
 protected:
  static constexpr int32_t kItems = 5000;

  /// Its input is strided, and it has the outputs `ys` and `rounds`.
  void loadLoop(const std::string& script) {
    load("input xs: [i32]\n" + script, mock() ? "sim" : "gpu");
    if (!mock()) useStream();
    ASSERT_OK(pipec_set_input(call, in("xs"), onDevice(counting(2 * kItems)).data(), kItems, 2 * sizeof(int32_t), 0));
    ys_ = setOutput<int32_t>("ys", kItems);
    rounds_ = setOutput<int64_t>("rounds", 1);
  }

  /// Gives the message of its error, if any.
  std::string runRecorded() {
    if (mock()) return runOnSimulator();
    beginCapture();
    const pipec_status started = pipec_start(call);
    endCapture();
    if (started != PIPEC_OK) return pipec_last_error();
    replay();
    replay();
    return pipec_finish(call) == PIPEC_OK ? "" : pipec_last_error();
  }

  void expectUsualResults(const std::string& script) {
    loadLoop(script);
    ASSERT_OK(run());
    const std::pair usual(copyOf(ys_), rounds_[0]);
    EXPECT_GT(usual.second, 1);
    std::ranges::fill(ys_, -1);
    rounds_[0] = -1;
    ASSERT_EQ(runRecorded(), "");
    EXPECT_EQ(std::pair(copyOf(ys_), rounds_[0]), usual);
  }

  void expectError(const std::string& script, const std::string& part) {
    loadLoop(script);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, part, runRecorded());
  }

 private:
  std::string runOnSimulator() {
    call->bindings().resolve();
    rt::Runner runner(call->program(), call->bindings(), call->device(),
                      call->program().loaded().kernelsOn(*call->device()));
    try {
      runner.start({}, /*recorded=*/true);
      EXPECT_EQ(runner.machine().stats().hostSyncs, 0);
      runner.machine().synchronize();
    } catch (const rt::Error& error) {
      return error.what();
    }
    return "";
  }

  std::span<int32_t> ys_;
  std::span<int64_t> rounds_;
};

TEST_F(RecordedLoopTest, RunsToItsEndWithNoWait) {
  expectUsualResults(R"(var (u, n) = (xs, 0)
    while max(u) > 10 { u = (u + reverse(u)) // 3; n += 1 }
    output ys = i32(cumsum(u)); output rounds = n)");
}

TEST_F(RecordedLoopTest, CopiesAnArrayThatItMayNotWrite) {
  expectUsualResults(R"(var (u, before, n) = (xs, xs, 0)
    while max(u) > 9950 {
      if n % 10 == 9 { before = u }
      u[argmax(u)] = 0
      n += 1
    }
    output ys = u + 2 * before; output rounds = n)");
}

TEST_F(RecordedLoopTest, HoldsOtherLoopsAndRows) {
  expectUsualResults(R"(var (u, n) = (xs, 0)
    for _ in range(3) {
      while max(u) > 100 { u = u // 4; n += 1 }
      u = chunks(u, 50) |> flat_map(row => row * 7 + max(row)) |> take(len(xs))
    }
    output ys = u; output rounds = n)");
}

TEST_F(RecordedLoopTest, TakesEitherArmOfAnIf) {
  for (const std::string limit : {"9", "99999"}) {
    expectUsualResults("output ys = if max(xs) > " + limit + R"( { i32(cumsum(xs % 7)) } else { xs - min(xs) }
      output rounds = if min(xs) < )" +
                       limit + " - 50 { count(xs, x => x % 3 == 0) } else { argmax(xs) }");
  }
}

TEST_F(RecordedLoopTest, KeepsItsErrors) {
  expectError(R"(var (u, n) = (xs, 0)
    while max(u) > 0 { n += 1; u = u + xs[1000 * n] }
    output ys = u; output rounds = n)",
              "test.pipe:3:");
  expectError(R"(var (u, n) = (xs, 0)
    while max(u) > 0 { n += 1; u = u + i32(12 // (5 - n)) }
    output ys = u; output rounds = n)",
              "zero");
}

TEST_F(RecordedLoopTest, IsRefusedIfItNeedsTheHost) {
  expectError(R"(var (u, n) = (xs, 0)
    while len(u) > 9 { u = filter(u, x => x > min(u)); n += 1 }
    output ys = u; output rounds = n)",
              "sizes change from round to round");
  expectError(R"(var (u, n) = (xs, 0)
    while max(u) > 9 { u = u // 2; n += 1 }
    output ys = u + i32(n); output rounds = n)",
              "used in more than an output");
}

}  // namespace
}  // namespace pipec::test
