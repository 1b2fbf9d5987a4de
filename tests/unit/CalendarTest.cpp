#include <gtest/gtest.h>

#include <cstdint>

#include "runtime/values/Calendar.h"

namespace pipec {
namespace {

std::string reread(Time time, std::string_view text) {
  const std::optional<Word> word = parseTime(time, text);
  return word ? formatTime(time, *word) : "refused";
}

TEST(Calendar, CountsFrom1970) {
  EXPECT_EQ(parseTime(Time::Date, "2024-03-01"), 19783U);
  EXPECT_EQ(parseTime(Time::Date, "1969-12-31"), ~Word{0});
  EXPECT_EQ(parseTime(Time::Timestamp, "2024-01-05T10:30:00.25Z"), 1704450600250000000U);
  EXPECT_EQ(formatTime(Time::Timestamp, ~Word{0}), "1969-12-31T23:59:59.999999999Z");
}

TEST(Calendar, ReadsWhatItWritesToTheEndsOfEachType) {
  for (int64_t day = INT32_MIN; day <= INT32_MAX; day += 65537) {
    ASSERT_EQ(parseTime(Time::Date, formatTime(Time::Date, day)), static_cast<Word>(day));
  }
  EXPECT_EQ(formatTime(Time::Date, INT32_MAX), "+5881580-07-11");
  for (const int64_t instant : {INT64_MIN, INT64_MAX}) {
    EXPECT_EQ(parseTime(Time::Timestamp, formatTime(Time::Timestamp, instant)), static_cast<Word>(instant));
  }
}

TEST(Calendar, AppliesOffsets) {
  for (const char* text : {"2024-01-05 10:30", "2024-01-05T11:30:00+01:00", "2024-01-05 05:00:00.000 -0530",
                           "20240105T103000Z", "2024-01-05 10:30:00 UTC", "2024-01-04 23:30:00-11"}) {
    EXPECT_EQ(reread(Time::Timestamp, text), "2024-01-05T10:30:00Z") << text;
  }
}

TEST(Calendar, RefusesWhatTheTypeCannotHold) {
  for (const char* text :
       {"", "2023-02-29", "2024-13-01", "2024-1-5", "2024-0105", "2024-01-05x", "2024-01-05 10:30"}) {
    EXPECT_EQ(reread(Time::Date, text), "refused") << text;
  }
  for (const char* text :
       {"2262-04-12", "2024-01-05T", "2024-01-05T24:00", "2024-01-05 10:30 PM", "2024-01-05T10:30:00."}) {
    EXPECT_EQ(reread(Time::Timestamp, text), "refused") << text;
  }
  EXPECT_EQ(reread(Time::Date, "2024-01-05T00:00:00.000"), "2024-01-05");
}

TEST(Calendar, FillersSurviveTheTextOfAType) {
  const std::string text =
      R"([{q: i64 = -1, w: f32 = 0.1, s: str = "a\x22, }", on: date = 7, b: bool = true, r: [u8] = [], t: timestamp}])";
  EXPECT_EQ(toExactString(rt::parseType(text).value()), text);
  for (const char* wrong :
       {"{q: u8 = 256}", "{q: u8 = -1}", "{q: i8 =}", "{s: str = \"a}", "{s: str = \"\\x\"}", "(i8 = 1)"}) {
    EXPECT_FALSE(rt::parseType(wrong)) << wrong;
  }
}

}  // namespace
}  // namespace pipec
