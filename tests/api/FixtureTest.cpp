// The compiled files of earlier versions, in Inputs/, open whole and run.
#include <set>

#include "compiler/syntax/Source.h"
#include "runtime/plan/PlanText.h"
#include "tests/api/Harness.h"

namespace pipec::test {
namespace {

constexpr const char* kFormat1 = PIPEC_TEST_INPUTS "/format1.ptx";
constexpr const char* kFormat2 = PIPEC_TEST_INPUTS "/format2.ptx";

using FixtureTest = Harness;

TEST_F(FixtureTest, Format1OpensWholeAndRuns) {
  ASSERT_OK(pipec_load_file(kFormat1, 0, &program));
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
  const rt::Plan plan = rt::extractPlan(readSource(kFormat1).text);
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

TEST_F(FixtureTest, Format2HasEveryKindOfInstruction) {
  const rt::Plan plan = rt::extractPlan(readSource(kFormat2).text);
  std::set<size_t> kinds;
  bool hasResidentLoop = false;
  for (const rt::Instruction& instruction : plan.instructions()) {
    kinds.insert(instruction.index());
    if (const auto* loop = std::get_if<rt::Loop>(&instruction)) hasResidentLoop |= loop->resident.has_value();
  }
  EXPECT_EQ(kinds.size(), 15U);
  EXPECT_TRUE(hasResidentLoop);
}

TEST_F(FixtureTest, Format2UpdatesInPlace) {
  ASSERT_OK(pipec_load_file(PIPEC_TEST_INPUTS "/format2_update.ptx", 0, &program));
  call = makeCall().release();
  const std::span xs = setInput("xs", counting(1000));
  ASSERT_OK(pipec_set_output(call, out("ys"), xs.data(), 1000, 4, 0));
  ASSERT_OK(run());
  EXPECT_LT(pipec_stats(call)->temp_bytes, 100);
  if (!mock()) EXPECT_EQ(xs.back(), 1000);
}

TEST_F(FixtureTest, Format2PacksTheInputOfAnExternKernel) {
  ASSERT_OK(pipec_load_file(PIPEC_TEST_INPUTS "/format2_extern.ptx", 0, &program));
  call = makeCall().release();
  constexpr int64_t kWidth = 17, kHeight = 9;
  const auto standIn = [&](const std::string& name, int64_t blocks, std::span<const Word> arguments) {
    if (!name.starts_with("pipe_extern_flip")) return;
    EXPECT_EQ(blocks, 2 * 2);
    EXPECT_EQ(arguments[1] % 16, 0U);
    const auto* from = reinterpret_cast<const float*>(arguments[1]);
    auto* to = reinterpret_cast<float*>(arguments[2]);
    const Word width = arguments[3], height = arguments[4];
    for (Word i = 0; i < width * height; ++i) to[i % width * height + i / width] = from[i];
  };
  if (mock()) mock()->kernel = standIn;
  const Ints items = counting(kWidth * kHeight + 1);
  const std::span<float> misaligned = onDevice(std::vector<float>(items.begin(), items.end())).subspan(1);
  const int64_t shape[] = {kHeight, kWidth};
  ASSERT_OK(pipec_set_array(call, in("m"), misaligned.data(), 2, shape, nullptr, 0));
  const int32_t k = 1;
  ASSERT_OK(pipec_set_scalar(call, in("k"), &k));
  ASSERT_OK(run());
  const std::vector<float> turned = read<float>("turned");
  ASSERT_EQ(turned.size(), misaligned.size());
  EXPECT_EQ(turned[1], 1 + kWidth);
  EXPECT_EQ(turned[kHeight], 2);
}

}  // namespace
}  // namespace pipec::test
