#include <gtest/gtest.h>

#include <vector>

#include "compiler/ir/Builder.h"

namespace pipec::ir {
namespace {

constexpr Type kByte{Scalar::I8};
constexpr int64_t kEdges[] = {-128, -127, -12, -1, 0, 1, 11, 126, 127};

std::vector<Bounds> allBounds() {
  std::vector<Bounds> all;
  for (const int64_t least : kEdges) {
    for (const int64_t most : kEdges) {
      if (least <= most) all.push_back({least, most});
    }
  }
  return all;
}

class BoundsTest : public testing::Test {
 protected:
  /// Whatever is said of the operation on values with those bounds must hold for constants within them.
  void expectSound(Op op, Bounds a, Bounds b) {
    const Value x = module_.newValue(kByte, a);
    const Value y = module_.newValue(kByte, b);
    const Value result = builder_.compute(op, {x, y});
    for (const int64_t i : samplesOf(a)) {
      for (const int64_t j : samplesOf(b)) {
        const auto actual =
            static_cast<int64_t>(module_.constantOf(builder_.compute(op, {byte(i), byte(j)})).value_or(99));
        Bounds said = module_.boundsOf(result);
        if (result == x || result == y) said = module_.boundsOf(byte(result == x ? i : j));
        if (isComparison(op) && module_.constantOf(result)) {
          said = result == builder_.boolean(true) ? Bounds{1, 1} : Bounds{0, 0};
        }
        ASSERT_TRUE(said.least <= actual && actual <= said.most) << infoOf(op).name << ' ' << i << ", " << j;
      }
    }
  }

  static std::vector<int64_t> samplesOf(Bounds bounds) {
    std::vector<int64_t> samples(std::begin(kEdges), std::end(kEdges));
    std::erase_if(samples, [&](int64_t value) { return value < bounds.least || value > bounds.most; });
    return samples;
  }

  Value byte(int64_t value) { return module_.constant(Scalar::I8, static_cast<Word>(value)); }

  Module module_;
  Builder builder_{module_};
};

TEST_F(BoundsTest, HoldForEveryOperand) {
  for (const Op op : {Op::Add, Op::Sub, Op::Mul, Op::FloorDiv, Op::Min, Op::Max, Op::And, Op::Lt, Op::Le}) {
    for (const Bounds a : allBounds()) {
      for (const Bounds b : allBounds()) ASSERT_NO_FATAL_FAILURE(expectSound(op, a, b));
    }
  }
}

TEST_F(BoundsTest, SurviveOnlyASumThatCannotWrap) {
  const Value stored = module_.newValue({Scalar::I64}, {0, kMostStoredItems});
  const Value any = module_.newValue({Scalar::I64}, {0, INT64_MAX});
  EXPECT_EQ(module_.boundsOf(builder_.compute(Op::Add, {stored, stored})), (Bounds{0, 2 * kMostStoredItems}));
  EXPECT_EQ(module_.boundsOf(builder_.compute(Op::Add, {stored, any})), Bounds{});
}

}  // namespace
}  // namespace pipec::ir
