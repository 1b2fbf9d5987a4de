#include "runtime/values/Type.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "runtime/values/Word.h"

namespace pipec {
namespace {

std::string show(Scalar type, double value) { return formatWord(type, encodeFloat(type, value)); }

TEST(Type, ReadsBackWhatItPrints) {
  for (const char* text : {"bool", "str", "[[f16]]", "()", "(i8, [u64])", "[{id: i32, tags: [str]}]"}) {
    EXPECT_EQ(toString(rt::parseType(text).value()), text);
  }
}

TEST(Type, RefusesMalformedText) {
  for (const char* text : {"", "i33", "[i32", "i32]", "(i8 i8)", "{i8}", "{: i8}"})
    EXPECT_FALSE(rt::parseType(text)) << text;
  EXPECT_FALSE(rt::parseType(std::string(1'000'000, '[')));
}

TEST(Type, ListsLeavesDepthFirst) {
  std::string leaves;
  for (rt::Leaf leaf : leavesOf(*rt::parseType("(f32, [{id: i32, name: str}])"))) {
    leaves.append(nameOf(leaf.scalar)).append(leaf.column ? "* " : " ");
  }
  EXPECT_EQ(leaves, "f32 i64 i32* i64* u8* ");
}

TEST(Word, ExtendsBySignedness) {
  EXPECT_EQ(wrapTo(Scalar::I8, 0x1ff), ~Word{0});
  EXPECT_EQ(wrapTo(Scalar::U8, 0x1ff), 0xffU);
  EXPECT_EQ(wrapTo(Scalar::F32, ~Word{0}), 0xffffffffU);
}

TEST(Word, RoundsNarrowFloatsToEven) {
  EXPECT_EQ(decodeFloat(Scalar::F16, encodeFloat(Scalar::F16, 2049)), 2048);
  EXPECT_EQ(decodeFloat(Scalar::F16, encodeFloat(Scalar::F16, 2051)), 2052);
  EXPECT_EQ(decodeFloat(Scalar::BF16, encodeFloat(Scalar::BF16, 257.0000001)), 258);
  EXPECT_EQ(encodeFloat(Scalar::F16, 0x1p-25), 0U);
  EXPECT_EQ(encodeFloat(Scalar::F16, 0x1.1p-25), 1U);
  EXPECT_EQ(show(Scalar::F16, 65519), "65500.0");
  EXPECT_EQ(show(Scalar::F16, 65520), "inf");
}

TEST(Word, EveryNarrowFloatSurvivesPrinting) {
  for (Scalar type : {Scalar::F16, Scalar::BF16}) {
    for (Word word = 0; word <= 0xffff; ++word) {
      if (std::isnan(decodeFloat(type, word))) continue;
      ASSERT_EQ(encodeFloat(type, std::stod(formatWord(type, word))), word);
    }
  }
}

TEST(Word, PrintsFloatsAsPythonDoes) {
  EXPECT_EQ(show(Scalar::F32, 0.1), "0.1");
  EXPECT_EQ(show(Scalar::F64, -0.0), "-0.0");
  EXPECT_EQ(show(Scalar::F64, 100000), "100000.0");
  EXPECT_EQ(show(Scalar::F64, 0.00012), "0.00012");
  EXPECT_EQ(show(Scalar::F64, 1.5e-5), "1.5e-05");
  EXPECT_EQ(show(Scalar::F64, 1e16), "1e+16");
  EXPECT_EQ(show(Scalar::F32, -NAN), "nan");
}

TEST(WordTest, TheRuntimesMessagesSpellFloatsAsOutputsDo) {
  std::mt19937_64 random;
  for (const Scalar type : {Scalar::F16, Scalar::BF16, Scalar::F32, Scalar::F64}) {
    for (int i = 0; i < 2000; ++i) {
      const Word word = i < 200 ? encodeFloat(type, std::ldexp(1, i - 100)) : random();
      ASSERT_EQ(formatWordSlowly(type, word), formatWord(type, word));
    }
  }
}

}  // namespace
}  // namespace pipec
