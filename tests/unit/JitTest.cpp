#include "compiler/backend/Jit.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <string>

#include "tests/unit/Assembly.h"

namespace pipec::backend {
namespace {

class JitAtEffort : public testing::TestWithParam<Effort> {
 protected:
  static Jit compile(const std::string& text, std::span<const Symbol> imports = {}) {
    Unit unit = test::assemble(makeHostUnit(), text);
    optimiseForHost(unit, GetParam());
    return {emitObject(unit, GetParam()), imports};
  }
};

INSTANTIATE_TEST_SUITE_P(, JitAtEffort, testing::Values(Effort::Least, Effort::Quick, Effort::Full));

int twice(int x) { return 2 * x; }

TEST_P(JitAtEffort, CallsOnlyWhatItIsGiven) {
  std::string text = "declare i32 @g(i32)  define i32 @f(i32 %x) { %y = call i32 @g(i32 %x)  ret i32 %y }";
  EXPECT_EQ(compile(text, std::array{Symbol("g", twice)}).function<int (*)(int)>("f")(21), 42);
  EXPECT_THROW(compile(text).function<int (*)(int)>("f"), std::logic_error);
}

TEST_P(JitAtEffort, FindsTheCallsThatLlvmInvents) {
  Jit jit = compile(R"(
define double @f(double %x) {
  %s = call double @llvm.sin.f64(double %x)
  %c = call double @llvm.cos.f64(double %x)
  %p = call double @llvm.pow.f64(double 2.0, double %x)
  %r = frem double %p, %x
  %t = fadd double %s, %c
  %y = fadd double %t, %r
  ret double %y
}
define i64 @g(i64 %a, i64 %b) {
  %wide = zext i64 %a to i128
  %divisor = zext i64 %b to i128
  %shifted = shl i128 %wide, 64
  %quotient = udiv i128 %shifted, %divisor
  %y = trunc i128 %quotient to i64
  ret i64 %y
})");
  EXPECT_DOUBLE_EQ(jit.function<double (*)(double)>("f")(3), std::sin(3.0) + std::cos(3.0) + 2);
  EXPECT_EQ(jit.function<uint64_t (*)(uint64_t, uint64_t)>("g")(1, 4), uint64_t{1} << 62);
}

TEST_P(JitAtEffort, RoundsToSixteenBitFloatsOnce) {
  Jit jit = compile(R"(
define double @half(double %x) { %n = fptrunc double %x to half  %y = fpext half %n to double  ret double %y }
define double @brain(double %x) { %n = fptrunc double %x to bfloat  %y = fpext bfloat %n to double  ret double %y }
define float @brainf(float %x) { %n = fptrunc float %x to bfloat  %y = fpext bfloat %n to float  ret float %y })");
  EXPECT_EQ(jit.function<double (*)(double)>("half")(1 + 0x1p-11 + 0x1p-40), 1 + 0x1p-10);
  EXPECT_EQ(jit.function<double (*)(double)>("brain")(1 + 0x1p-8 + 0x1p-40), 1 + 0x1p-7);
  auto brainf = jit.function<float (*)(float)>("brainf");
  EXPECT_EQ(brainf(1 + 0x1p-8F), 1);
  EXPECT_EQ(brainf(1 + 0x3p-8F), 1 + 0x1p-6F);
  EXPECT_EQ(brainf(0x1p-130F), 0x1p-130F);
  EXPECT_TRUE(std::isnan(brainf(NAN)));
}

TEST_P(JitAtEffort, DoesNotContract) {
  Jit jit = compile("define float @f(float %x) { %m = fmul float %x, %x  %y = fadd float %m, -1.0  ret float %y }");
  EXPECT_EQ(jit.function<float (*)(float)>("f")(1 + 0x1p-13F), 0x1p-12F);
}

TEST(Jit, FullEffortVectorises) {
  Unit unit = test::assemble(makeHostUnit(), R"(
define void @f(ptr %xs, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %at = getelementptr inbounds float, ptr %xs, i64 %i
  %x = load float, ptr %at
  %y = fmul float %x, %x
  store float %y, ptr %at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
})");
  optimiseForHost(unit, Effort::Full);
  EXPECT_NE(print(unit).find("fmul <"), std::string::npos);
}

}  // namespace
}  // namespace pipec::backend
