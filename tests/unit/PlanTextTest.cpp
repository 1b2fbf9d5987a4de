#include "runtime/plan/PlanText.h"

#include <gtest/gtest.h>

#include "runtime/values/Error.h"

namespace pipec::rt {
namespace {

constexpr std::string_view kEveryLine = R"plan(uses registers 4 buffers 3 slots 6
input "xs" "[f32]" r0 b0
input "k" "i64" r1 supplied r2
output o0 "result" "(f32, [f32], i64)"
site e0 "caf\c3\a9.pipe" 3 5 2 "say \22\5c\22\0a" "index {} of {}" u8 i64
finding e1 "a.pipe" 1 1 1 "x" "{} {} {} {} {}" i8 i8 i8 i8 f32
kernel k0 "main" threads 256 shared 1024 arguments 5
kernel k1 "test" threads 32 shared 0 arguments 0 from "a.pipe" 1 "b.pipe" 7
rehearse
  launch k1 blocks 1 with
end rehearse
r3 = select r2 r1 -9223372036854775808
b1 = alloc r0 4
b1 = alloc 1 8 zeroed
b2 = share b0
detach b2
r3 = capacity b2
r3 = residency k0
launch k0 blocks r3 with -1 r0 b2.address b2.capacity b2.stride
r3 = read s5
require r3 else e0 r1 4
do
  if r3
    free b1
  end if
  if 0
  else
    r3 = move 0
  end if
while r3
deliver o0 s5 r0 b2 3
)plan";

std::string fileOf(std::string_view lines, uint32_t format = kPlanFormat) {
  std::string file = "// pipe-plan " + std::to_string(format) + "\n// ";
  for (char letter : lines) file += letter == '\n' ? "\n// " : std::string(1, letter);
  return file + "end\n";
}

std::string faultIn(std::string_view file) {
  try {
    extractPlan(file);
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), Error::Kind::File);
    return error.what();
  }
  return "";
}

std::string compiledFile() { return embedPlan(extractPlan(fileOf(kEveryLine)), ".version 8.0\n"); }

TEST(PlanText, ReadsBackWhatItWrites) {
  Plan plan = extractPlan(compiledFile());
  EXPECT_EQ(toString(plan), kEveryLine);
  EXPECT_EQ(plan.sites[0].sourceLine, "say \"\\\"\n");
}

TEST(PlanText, OnlyFormat1HasNotesAndLabels) {
  for (const char* lines : {"note anything \"at all\n", "label L7\njump L7 unless 1\n"}) {
    EXPECT_EQ(faultIn(fileOf(lines, 1)), "");
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "damaged", faultIn(fileOf(lines)));
  }
  for (const char* lines : {"jump L1 unless 0\n", "label L7\nlabel L7\n", "label L7\njump L7 unless r2\n"}) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "damaged", faultIn(fileOf(lines, 1))) << lines;
  }
}

TEST(PlanText, SurvivesWindowsLineEndings) {
  std::string file;
  for (char letter : compiledFile()) file += letter == '\n' ? "\r\n" : std::string(1, letter);
  EXPECT_EQ(faultIn(file), "");
}

TEST(PlanText, NoticesAnyCutOrChangedByte) {
  std::string file = compiledFile();
  for (size_t i = 0; i < file.size(); ++i) {
    EXPECT_NE(faultIn(file.substr(0, i)), "") << i;
    std::string changed = file;
    changed[i] ^= 1;
    EXPECT_NE(faultIn(changed), "") << i;
  }
}

TEST(PlanText, TellsNewerFromForeign) {
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "needs a newer Pipe", faultIn("// pipe-plan 3\nanything"));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "not made by `pipec compile`", faultIn(".version 8.0\n"));
}

TEST(PlanText, RefusesWhatTheMachineCouldNotFollow) {
  for (const char* line : {"r4 = move 1",
                           "r0 = add 1",
                           "r0 = frob 1 2",
                           "free b3",
                           "r0 = read s6",
                           "if r4\nend if",
                           "if 1",
                           "else",
                           "do\nend",
                           "while 1",
                           "do\nwhile r4",
                           "if 1\nelse\nelse\nend if",
                           "rehearse\nend rehearse",
                           "if 1\nend",
                           "launch k0 blocks 1 with",
                           "r0 = residency k2",
                           "require 0 else e0",
                           "deliver o0 s5 r0 r0 3",
                           "b0 = alloc 1 0",
                           "output o1 \"lost\" \"i8\"",
                           "uses registers 4000000000 buffers 3 slots 6",
                           "free b0 b1",
                           "uses registers 4 buffers 4000000 slots 6",
                           R"(input "a\22" "i8" r0)",
                           R"(input "a" "{b*/: i8}" r0)"}) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "damaged", faultIn(fileOf(std::string(kEveryLine) + line + '\n')))
        << line;
  }
}

}  // namespace
}  // namespace pipec::rt
