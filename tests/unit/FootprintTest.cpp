#include <gtest/gtest.h>

#include <string>

#include "compiler/driver/run/Footprint.h"
#include "compiler/stages/Compiler.h"

namespace pipec::driver {
namespace {

constexpr int64_t kLength = int64_t{1} << 34;
constexpr double kSlack = 0.02;

/// In units of `xs`, which is far larger than any machine that runs the test.
double need(const std::string& expression, Estimate estimate = Estimate::Most) {
  const Source script{.path = "test", .text = "input xs: [i32]\noutput r = " + expression};
  const rt::Plan plan = planOf(script, {});
  const std::optional<Sizes> inputs[] = {evenSizes(plan.inputs[0].type, kLength, 0)};
  return static_cast<double>(footprint(plan, inputs, nullptr, estimate)) / (kLength * sizeof(int32_t));
}

TEST(Footprint, CountsInputsTemporariesAndOutputs) {
  EXPECT_NEAR(need("sum(xs)"), 1, kSlack);
  EXPECT_NEAR(need("map(xs, x => i64(x))"), 3, kSlack);
  EXPECT_NEAR(need("filter(xs, x => x > 0)"), 2, kSlack);
  EXPECT_NEAR(need("scan(xs, +)"), 2, kSlack);
  EXPECT_NEAR(need("sort(xs)"), 3, 0.1);
}

TEST(Footprint, BracketsWhatDependsOnTheItems) {
  EXPECT_LT(need("median(xs)", Estimate::Least), 2);
  EXPECT_GE(need("median(xs)"), 3);
  EXPECT_GT(need("flat_map(xs, x => range(x))"), need("flat_map(xs, x => range(x))", Estimate::Least) + 1 - kSlack);
}

TEST(Footprint, EndsDespiteLoopsAndRequirements) {
  EXPECT_NEAR(need("{ var ys = xs; while sum(ys) != 1 { ys = scan(ys, +) }; ys }"), 3, kSlack);
  EXPECT_NEAR(need("{ var ys = xs; for i in range(1 << 60) { ys = scan(ys, +) }; ys }"), 3, kSlack);
  EXPECT_NEAR(need("zip(xs, range(3)) |> map((x, i) => x) |> sum"), 1, kSlack);
}

TEST(Footprint, TheLeastStopsAtARequirementThatFails) {
  const std::string stopped = "{ assert(len(xs) < 100, \"too long\"); scan(xs, +) }";
  EXPECT_NEAR(need(stopped, Estimate::Least), 1, kSlack);
  EXPECT_NEAR(need(stopped), 2, kSlack);
}

TEST(Footprint, SizesFollowTheLeaves) {
  const rt::Type type = *rt::parseType("{k: f32, rows: [(i16, [str])]}");
  const Sizes sizes = evenSizes(type, 10, 3);
  EXPECT_EQ(sizes, (Sizes{0, 10, 10, 11, 31, 90}));
  EXPECT_EQ(bytesOf(type, sizes), 10 * 2 + 11 * 8 + 31 * 8 + 90);
}

}  // namespace
}  // namespace pipec::driver
