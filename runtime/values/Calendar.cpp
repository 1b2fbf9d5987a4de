#include "runtime/values/Calendar.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

namespace pipec {
namespace {

namespace chrono = std::chrono;

/// Holds the nanoseconds of any date.
using Instant = __int128_t;

// The calendar repeats in eras. That takes `std::chrono::year`, which ends at 32767, to every date.
constexpr int64_t kYearsPerEra = 400;
constexpr int64_t kDaysPerEra = 146'097;

constexpr int kFractionDigits = 9;
constexpr int kMostYearDigits = 7;

/// Once something is amiss, it stays so, and what is read means nothing.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  bool isSound() const { return sound_; }
  bool atDigit() const { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; }
  void require(bool condition) { sound_ = sound_ && condition; }

  bool accept(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  /// 0 if there is none.
  int sign() {
    if (accept("-")) return -1;
    return accept("+") ? 1 : 0;
  }

  int digits(int fewest, int most) {
    int number = 0, count = 0;
    for (; count < most && atDigit(); ++count, rest_.remove_prefix(1)) number = 10 * number + (rest_[0] - '0');
    require(count >= fewest);
    return number;
  }

  int below(int bound, int fewestDigits = 2) {
    const int number = digits(fewestDigits, 2);
    require(number < bound);
    return number;
  }

 private:
  std::string_view rest_;
  bool sound_ = true;
};

chrono::nanoseconds readFraction(Scanner& in) {
  in.require(in.atDigit());
  int64_t fraction = 0;
  for (int i = 0; i < kFractionDigits; ++i) fraction = 10 * fraction + in.digits(0, 1);
  while (in.atDigit()) in.digits(1, 1);
  return chrono::nanoseconds(fraction);
}

chrono::minutes readOffset(Scanner& in) {
  in.accept(" ");
  if (in.accept("Z") || in.accept("z")) return {};
  in.accept("UTC");
  const int sign = in.sign();
  if (sign == 0) return {};
  chrono::minutes offset = chrono::hours(in.below(24));
  if (in.accept(":") || in.atDigit()) offset += chrono::minutes(in.below(60));
  return sign * offset;
}

/// The time since midnight in UTC.
chrono::nanoseconds readClock(Scanner& in) {
  in.require(in.accept("T") || in.accept("t") || in.accept(" "));
  chrono::nanoseconds clock = chrono::hours(in.below(24, 1));
  if (in.accept(":") || in.atDigit()) clock += chrono::minutes(in.below(60));
  if (in.accept(":") || in.atDigit()) {
    clock += chrono::seconds(in.below(60));
    if (in.accept(".") || in.accept(",")) clock += readFraction(in);
  }
  return clock - readOffset(in);
}

std::optional<Word> fit(Time time, Instant instant) {
  if (time == Time::Date && instant % kNanosecondsPerDay != 0) return std::nullopt;
  const Instant count = time == Time::Date ? instant / kNanosecondsPerDay : instant;
  const Word word = wrapTo(scalarOf(time), static_cast<Word>(count));
  return static_cast<int64_t>(word) == count ? std::optional(word) : std::nullopt;
}

std::string formatDate(int64_t days) {
  const chrono::year_month_day day{chrono::sys_days{chrono::days(days % kDaysPerEra)}};
  const int year = static_cast<int>(day.year()) + static_cast<int>(days / kDaysPerEra * kYearsPerEra);
  char text[32];
  std::snprintf(text, sizeof text, year < 0 || year > 9999 ? "%+05d-%02u-%02u" : "%04d-%02u-%02u", year,
                static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()));
  return text;
}

std::string formatClock(chrono::nanoseconds sinceMidnight) {
  const chrono::hh_mm_ss clock(sinceMidnight);
  char digits[64];
  std::snprintf(digits, sizeof digits, "T%02ld:%02ld:%02ld.%09ld", clock.hours().count(), clock.minutes().count(),
                clock.seconds().count(), clock.subseconds().count());
  std::string text = digits;
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text + 'Z';
}

}  // namespace

std::optional<Word> timeOf(Time time, int64_t year, int month, int day, std::string_view clock) {
  const auto inEra =
      chrono::year(static_cast<int>(year % kYearsPerEra)) / std::clamp(month, 0, 13) / std::clamp(day, 0, 32);
  if (!inEra.ok()) return std::nullopt;
  const Instant days = chrono::sys_days(inEra).time_since_epoch().count() + Instant{year / kYearsPerEra} * kDaysPerEra;
  Scanner in(clock);
  const int64_t sinceMidnight = clock.empty() ? 0 : readClock(in).count();
  return in.isSound() && in.rest().empty() ? fit(time, days * kNanosecondsPerDay + sinceMidnight) : std::nullopt;
}

std::optional<Word> parseTime(Time time, std::string_view text) {
  Scanner in(text);
  const int sign = in.sign();
  const int year = sign == 0 ? in.digits(4, 4) : sign * in.digits(4, kMostYearDigits);
  const bool hasDashes = in.accept("-");
  const int month = in.digits(2, 2);
  in.require(in.accept("-") == hasDashes);
  const int day = in.digits(2, 2);
  return in.isSound() ? timeOf(time, year, month, day, in.rest()) : std::nullopt;
}

std::string formatTime(Time time, Word word) {
  const auto count = static_cast<int64_t>(wrapTo(scalarOf(time), word));
  if (time == Time::Date) return formatDate(count);
  const int64_t rest = count % kNanosecondsPerDay;
  return formatDate(count / kNanosecondsPerDay - (rest < 0 ? 1 : 0)) +
         formatClock(chrono::nanoseconds(rest < 0 ? rest + kNanosecondsPerDay : rest));
}

std::string formatScalar(const rt::Type& type, Word word) {
  return type.isTime() ? formatTime(type.time, word) : formatWord(type.scalar, word);
}

}  // namespace pipec
