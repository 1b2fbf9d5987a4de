#include "compiler/backend/Ptx.h"

#include <gtest/gtest.h>

#include <string>

#include "tests/unit/Assembly.h"
#include "tests/unit/ScopedVariable.h"

namespace pipec::backend {
namespace {

std::string compile(const std::string& text, int arch = 90) {
  Unit unit = test::assemble(makeGpuUnit(arch), text);
  optimiseForGpu(unit);
  verify(unit);
  return emitPtx(unit);
}

/// A kernel that stores the `%y` which `body` computes from `%x`.
std::string kernelComputing(const std::string& body) {
  return "define ptx_kernel void @k(ptr addrspace(1) %out, float %x) {\n" + body +
         "\n store float %y, ptr addrspace(1) %out\n ret void\n}\n";
}

bool has(const std::string& ptx, const char* piece) { return ptx.find(piece) != std::string::npos; }

const std::string kUsesLibdevice = kernelComputing(R"(
  %root = call float @__nv_sqrtf(float %x)
  %y = call float @__nv_logf(float %root))") +
                                   R"(
declare float @__nv_sqrtf(float)
declare float @__nv_logf(float))";

TEST(Ptx, PicksTheNewestArchitectureThatTheGpuRuns) {
  EXPECT_EQ(supportedArch(75), 75);
  EXPECT_EQ(supportedArch(90), 90);
  EXPECT_EQ(supportedArch(99), 90);
  EXPECT_GE(supportedArch(999), 120);
}

TEST(Ptx, RefusesOldAndUnknownArchitectures) {
  EXPECT_THROW(makeGpuUnit(70), std::invalid_argument);
  EXPECT_THROW(makeGpuUnit(91), std::invalid_argument);
}

TEST(Ptx, SharedPointersHave32Bits) {
  Unit unit = makeGpuUnit(90);
  EXPECT_EQ(unit.module->getDataLayout().getPointerSizeInBits(3), 32U);
  EXPECT_EQ(unit.module->getDataLayout().getPointerSizeInBits(1), 64U);
}

TEST(Ptx, RaisesItsVersionOnlyForLargeParameters) {
  auto taking = [](const std::string& words) {
    return "define ptx_kernel void @k(ptr byval([" + words + " x i64]) %p) { ret void }";
  };
  EXPECT_TRUE(has(compile(taking("512")), ".version 7.8"));
  EXPECT_TRUE(has(compile(taking("513")), ".version 8.1"));
  EXPECT_TRUE(has(compile(taking("513"), 100), ".version 8.6"));
  EXPECT_TRUE(has(compile(taking("4095")), ".version 8.1"));
  EXPECT_THROW(compile(taking("4096")), TooLargeForGpu);
}

TEST(Ptx, ContractsOnlyWhereAllowed) {
  std::string strict = compile(kernelComputing("%m = fmul float %x, %x\n %y = fadd float %m, %x"));
  EXPECT_TRUE(has(strict, "mul.rn.f32") && has(strict, "add.rn.f32")) << strict;
  std::string loose = compile(kernelComputing("%m = fmul contract float %x, %x\n %y = fadd contract float %m, %x"));
  EXPECT_TRUE(has(loose, "fma.rn.f32")) << loose;
}

TEST(Ptx, DividesExactly) { EXPECT_TRUE(has(compile(kernelComputing("%y = fdiv float 3.0, %x")), "div.rn.f32")); }

TEST(Ptx, InlinesAllButNoinlineFunctions) {
  std::string ptx =
      compile(kernelComputing("%a = call float @cheap(float %x)\n %y = call float @costly(float %a)") + R"(
define internal float @cheap(float %x) { %y = fadd float %x, 1.0  ret float %y }
define internal float @costly(float %x) noinline { %y = fmul float %x, %x  ret float %y })");
  EXPECT_FALSE(has(ptx, "cheap"));
  EXPECT_TRUE(has(ptx, "costly"));
}

TEST(Ptx, KeepsOnlyFunctionsThatSynchroniseConvergent) {
  Unit unit = test::assemble(makeGpuUnit(90), R"(
define void @meets() { call void asm sideeffect "bar.warp.sync -1;", ""()  ret void }
define void @alone() { ret void })");
  optimiseForGpu(unit);
  EXPECT_TRUE(unit.module->getFunction("meets")->isConvergent());
  EXPECT_FALSE(unit.module->getFunction("alone")->isConvergent());
}

TEST(Ptx, LinksPreciseFunctionsFromLibdevice) try {
  std::string ptx = compile(kUsesLibdevice);
  EXPECT_TRUE(has(ptx, "sqrt.rn.f32")) << ptx;
  EXPECT_FALSE(has(ptx, ".func") || has(ptx, "ftz")) << ptx;
  EXPECT_EQ(ptx, compile(kUsesLibdevice));
} catch (const MissingToolkit& missing) {
  GTEST_SKIP() << missing.what();
}

TEST(Ptx, NeedsLibdeviceOnlyToCallIt) {
  test::ScopedVariable nowhere("PIPEC_LIBDEVICE", "no-such-libdevice.bc");
  EXPECT_THROW(compile(kUsesLibdevice), MissingToolkit);
  EXPECT_NO_THROW(compile("declare float @__nv_logf(float)"));
}

TEST(Unit, VerifyingFindsMalformedCode) {
  const Unit unit = test::assemble(makeGpuUnit(80), "define void @f() { ret void }");
  EXPECT_TRUE(has(print(unit), "define void @f()"));
  unit.module->getFunction("f")->front().front().eraseFromParent();
  EXPECT_THROW(verify(unit), std::logic_error);
}

}  // namespace
}  // namespace pipec::backend
