// Dates and timestamps in the Gregorian calendar, as words and in ISO 8601.
#pragma once

#include "runtime/values/Type.h"

namespace pipec {

constexpr int64_t kNanosecondsPerSecond = 1'000'000'000;
constexpr int64_t kNanosecondsPerDay = 86'400 * kNanosecondsPerSecond;

/// The date or timestamp that lies `ticks` of `tickNanoseconds` after 1970 began. Nothing if the type cannot hold it,
/// as a date cannot any time but midnight.
/// A tick must divide a day, or be some whole days.
inline std::optional<Word> timeOf(Time time, int64_t ticks, int64_t tickNanoseconds) {
  if (time == Time::Date && tickNanoseconds < kNanosecondsPerDay) {
    const int64_t perDay = kNanosecondsPerDay / tickNanoseconds;
    if (ticks % perDay != 0) return std::nullopt;
    ticks /= perDay;
  } else if (__builtin_mul_overflow(ticks, time == Time::Date ? tickNanoseconds / kNanosecondsPerDay : tickNanoseconds,
                                    &ticks)) {
    return std::nullopt;
  }
  return time == Time::Timestamp || ticks == static_cast<int32_t>(ticks) ? std::optional<Word>(ticks) : std::nullopt;
}

/// The same for a day of the calendar, which must exist, and a `clock` like what follows the date in `parseTime`.
std::optional<Word> timeOf(Time time, int64_t year, int month, int day, std::string_view clock);

/// Reads `2024-01-05` or `20240105`, perhaps followed by `T` or a space and `10:30`, `10:30:00` or `10:30:00.25`, and
/// then perhaps by `Z`, `UTC` or an offset such as `+01:00`, `+0100` or `+01`. The offset is applied.
std::optional<Word> parseTime(Time time, std::string_view text);

/// `2024-01-05`, or `2024-01-05T10:30:00.25Z`. A year outside 0 to 9999 has a sign.
std::string formatTime(Time time, Word word);

/// `formatTime` or `formatWord`, as the type demands.
std::string formatScalar(const rt::Type& type, Word word);

}  // namespace pipec
