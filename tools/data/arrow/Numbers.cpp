#include "tools/data/arrow/Numbers.h"

#include <bit>
#include <cmath>

#include "runtime/values/Calendar.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/values/Number.h"

namespace pipec::data::arrow {
namespace {

using enum Field::Kind;
using Wide = __int128_t;

/// Up to these, integers and powers of ten are exact in a double, so their quotient is rounded once.
constexpr int kExactBits = 53;
constexpr int64_t kMostExact = int64_t{1} << kExactBits;
constexpr int kMostExactScale = 22;

/// Nothing if it takes over 128 bits.
std::optional<Wide> loadDecimal(const void* items, int64_t bytes, int64_t at) {
  if (bytes == sizeof(Wide)) return load<Wide>(items, at);
  if (bytes < 16) return bytes == 4 ? load<int32_t>(items, at) : load<int64_t>(items, at);
  const auto low = load<Wide>(items, 2 * at);
  return load<Wide>(items, 2 * at + 1) == (low < 0 ? -1 : 0) ? std::optional(low) : std::nullopt;
}

class Conversion {
 public:
  Conversion(const Field& field, const void* items, const rt::Type& type)
      : field_(field), items_(items), type_(type), to_(type.scalar) {
    const int bits = to_ == Scalar::Bool ? 1 : 8 * bytesOf(to_) - isSigned(to_);
    most_ = (Wide{1} << bits) - 1;
    least_ = isSigned(to_) ? -most_ - 1 : 0;
  }

  [[gnu::flatten]] bool run(Places places, std::byte* to) const {
    const Scalar from = field_.scalar;
    const auto word = [from, items = items_](int64_t at) { return loadWord(items, from, at); };
    const Time time = type_.isTime() ? type_.time : field_.time;
    const bool isSame =
        field_.kind == Number || field_.tickNanoseconds == (time == Time::Date ? kNanosecondsPerDay : 1);
    if (isSame && from == to_) {
      if (places.listed || from == Scalar::Bool) return fill(places, to, word);
      std::copy_n(static_cast<const std::byte*>(items_) + places.first * bytesOf(to_), places.count * bytesOf(to_), to);
      return true;
    }
    if (field_.kind == Decimal) return fillDecimals(places, to);
    if (field_.kind == Moment) {
      return fill(places, to, [=, this, tick = field_.tickNanoseconds, isTime = type_.isTime()](int64_t at) {
        const std::optional<Word> moment = timeOf(time, static_cast<int64_t>(word(at)), tick);
        return moment && !isTime ? fromInteger(static_cast<int64_t>(*moment)) : moment;
      });
    }
    if (isSigned(from))
      return fill(places, to, [&](int64_t at) { return fromInteger(static_cast<int64_t>(word(at))); });
    if (!isFloat(from)) return fill(places, to, [&](int64_t at) { return fromInteger(word(at)); });
    return fill(places, to, [&](int64_t at) { return fromFloat(floatAt(at)); });
  }

 private:
  template <typename Convert>
  bool fill(Places places, std::byte* to, Convert convert) const {
    const std::optional<Word> standIn = type_.wordIfMissing();
    const int itemBytes = bytesOf(to_);
    for (int64_t i = 0; i < places.count; ++i) {
      const int64_t at = places[i];
      std::optional<Word> word = at < 0 ? std::nullopt : std::optional<Word>(convert(at));
      if (!word) [[unlikely]] {
        if (at >= 0) requireMissing(at);
        if (!standIn) return false;
        word = standIn;
      }
      std::memcpy(to + i * itemBytes, &*word, sizeof(Word));
    }
    return true;
  }

  /// The usual case, without a branch. False if some decimal is too long for it.
  bool divideRun(Places run, double divisor, std::byte* to) const {
    const void* items = items_;
    Word excess = 0;
    for (int64_t i = 0; i < run.count; ++i) {
      const auto low = load<int64_t>(items, 2 * (run.first + i)), high = load<int64_t>(items, 2 * (run.first + i) + 1);
      excess |= (high ^ (low >> 63)) | (high ^ (low >> kExactBits));
      const double value = static_cast<double>(low) / divisor;
      std::memcpy(to + i * sizeof value, &value, sizeof value);
    }
    return excess == 0;
  }

  bool fillDecimals(Places places, std::byte* to) const {
    const bool divides = isFloat(to_) && field_.scale >= 0 && field_.scale <= kMostExactScale;
    const double divisor = std::pow(10.0, field_.scale);
    const bool isDouble = to_ == Scalar::F64;
    if (divides && isDouble && !places.listed && field_.width == sizeof(Wide) && divideRun(places, divisor, to))
      return true;
    return fill(places, to, [=, this, items = items_, bytes = *field_.width](int64_t at) -> std::optional<Word> {
      // A quotient can be a tie in a narrower type, when the decimal is not, only if it has none of these bits.
      constexpr Word kFineBits = (Word{1} << 28) - 1;
      const std::optional<Wide> digits = loadDecimal(items, bytes, at);
      if (!digits) return std::nullopt;
      const auto low = static_cast<int64_t>(*digits);
      if (divides && low == *digits && low < kMostExact && low > -kMostExact) {
        const double value = static_cast<double>(low) / divisor;
        if (isDouble) return std::bit_cast<Word>(value);
        if ((std::bit_cast<Word>(value) & kFineBits) != 0) return fromFloat(value);
      }
      return field_.scale == 0 && isInteger(to_) && low == *digits ? fromInteger(low)
                                                                   : parseNumber(to_, textOf(field_, items, at));
    });
  }

  double floatAt(int64_t at) const {
    if (field_.scalar == Scalar::F16) return decodeFloat(Scalar::F16, load<uint16_t>(items_, at));
    return field_.scalar == Scalar::F64 ? load<double>(items_, at) : load<float>(items_, at);
  }

  template <typename Integer>
  std::optional<Word> fromInteger(Integer value) const {
    if (to_ == Scalar::F32) return std::bit_cast<uint32_t>(static_cast<float>(value));
    if (isFloat(to_)) return fromFloat(static_cast<double>(value));
    return value >= least_ && value <= most_ ? std::optional(static_cast<Word>(value)) : std::nullopt;
  }

  std::optional<Word> fromFloat(double value) const {
    if (to_ == Scalar::F64) return std::bit_cast<Word>(value);
    if (!isFloat(to_)) {
      if (value != std::trunc(value) || value < static_cast<double>(least_) || value >= static_cast<double>(most_ + 1))
        return std::nullopt;
      return value < 0 ? static_cast<Word>(static_cast<int64_t>(value)) : static_cast<Word>(value);
    }
    const Word word = encodeFloat(to_, value);
    return std::isinf(decodeFloat(to_, word)) && !std::isinf(value) ? std::nullopt : std::optional(word);
  }

  /// pandas keeps integers with gaps as floats.
  [[gnu::noinline]] void requireMissing(int64_t at) const {
    if (field_.kind == Number && isFloat(field_.scalar) && std::isnan(floatAt(at))) return;
    refuse("`{}` does not fit `{}`", textOf(field_, items_, at), toString(type_));
  }

  const Field& field_;
  const void* items_;
  const rt::Type& type_;
  Scalar to_;
  Wide least_;
  Wide most_;
};

}  // namespace

bool mayServe(const Field& field, const rt::Type& scalar) {
  if (field.kind == Moment) return isInteger(scalar.scalar);
  return (field.kind == Number || field.kind == Decimal) && !scalar.isTime();
}

bool convertNumbers(const Field& field, const void* items, Places places, const rt::Type& scalar, std::byte* to) {
  return Conversion(field, items, scalar).run(places, to);
}

[[gnu::noinline]] std::string textOf(const Field& field, const void* items, int64_t at) {
  if (field.kind == Number) return formatWord(field.scalar, loadWord(items, field.scalar, at));
  if (field.kind == Decimal) {
    const std::optional<Wide> digits = loadDecimal(items, *field.width, at);
    return digits ? fmt::format("{}e{}", *digits, -int64_t{field.scale}) : "a decimal of over 38 digits";
  }
  const auto ticks = static_cast<int64_t>(loadWord(items, field.scalar, at));
  if (const std::optional<Word> word = timeOf(field.time, ticks, field.tickNanoseconds))
    return formatTime(field.time, *word);
  const std::optional<Word> day =
      timeOf(Time::Date, ticks / (kNanosecondsPerDay / field.tickNanoseconds), kNanosecondsPerDay);
  return day ? formatTime(Time::Date, *day) : std::to_string(ticks);
}

}  // namespace pipec::data::arrow
