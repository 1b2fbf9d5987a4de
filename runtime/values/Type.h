// The types that cross between a program and its caller, and how their values are laid out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pipec {

enum class Scalar : uint8_t { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64 };

constexpr bool isSigned(Scalar type) { return type >= Scalar::I8 && type <= Scalar::I64; }
constexpr bool isUnsigned(Scalar type) { return type >= Scalar::U8 && type <= Scalar::U64; }
constexpr bool isInteger(Scalar type) { return isSigned(type) || isUnsigned(type); }
constexpr bool isFloat(Scalar type) { return type >= Scalar::F16; }

/// The size in memory. A `bool` is one byte, and any byte but zero is true.
inline int bytesOf(Scalar type) {
  static constexpr int8_t kBytes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};
  return kBytes[static_cast<size_t>(type)];
}

std::string_view nameOf(Scalar type);
std::optional<Scalar> scalarNamed(std::string_view name);

/// What an integer counts since 1970 began in UTC, if anything: a `date` is an `i32` of days, and a `timestamp` an
/// `i64` of nanoseconds. Only types know of it, and kernels see the integer.
enum class Time : uint8_t { None, Date, Timestamp };

constexpr Scalar scalarOf(Time time) { return time == Time::Date ? Scalar::I32 : Scalar::I64; }
/// The scalar's own name for `Time::None`.
std::string_view nameOf(Scalar type, Time time);
/// `Time::None` for any other name.
Time timeNamed(std::string_view name);

/// One scalar in 64 bits: a signed integer is sign-extended, anything else (a float's bits too) zero-extended.
using Word = uint64_t;

/// The word whose low `bytesOf(type)` bytes are those of `bits`.
inline Word wrapTo(Scalar type, uint64_t bits) {
  const int spare = 64 - 8 * bytesOf(type);
  return isSigned(type) ? static_cast<Word>(static_cast<int64_t>(bits << spare) >> spare) : bits << spare >> spare;
}

/// Exact, for a float `type`.
double decodeFloat(Scalar type, Word word);
/// Rounds once, to nearest even.
Word encodeFloat(Scalar type, double value);
/// `true`, `-3`, `2.5`, `1.0`, `nan`, `-inf`; a float in the shortest form that reads back the same in its type.
std::string formatWord(Scalar type, Word word);

namespace rt {

/// What a field of an input holds where its source has no value. For an array, that is no items.
struct Filler {
  Word word = 0;     ///< For a scalar.
  std::string text;  ///< For text.

  bool operator==(const Filler&) const = default;
};

struct Type {
  enum class Kind : uint8_t { Scalar, Tuple, Record, Array, Text };

  Kind kind = Kind::Scalar;
  Scalar scalar = Scalar::Bool;    ///< Of a scalar.
  std::vector<Type> parts;         ///< A tuple's or record's fields, an array's item, or `u8` for text.
  std::vector<std::string> names;  ///< A record's field names.
  /// Of an array whose length is the same throughout the value: a number, a name, or one of the two below.
  std::string length;
  Time time = Time::None;        ///< Of a scalar.
  std::optional<Filler> filler;  ///< Of a record's field, as in `{qty: i64 = -1}`.

  static Type of(Time time) { return {.scalar = scalarOf(time), .time = time}; }

  bool isTime() const { return time != Time::None; }
  bool isArray() const { return kind == Kind::Array || kind == Kind::Text; }
  bool hasLength() const { return !length.empty(); }
  /// The length, if it is a number.
  std::optional<int64_t> fixedLength() const;
  /// What a missing scalar becomes: its filler, or else NaN for a float. Nothing if it must not be missing.
  std::optional<Word> wordIfMissing() const;

  bool operator==(const Type&) const = default;
};

/// A length that has no name.
constexpr std::string_view kAnyLength = "_";
/// A length that the script leaves out, of rows that are known to be even all the same.
constexpr std::string_view kImpliedLength = "?";

/// As a script spells it: `[{id: i32, tags: [str], place: [f32; 3]}]`.
std::string toString(const Type& type);
/// With its implied lengths and its fillers too.
std::string toExactString(const Type& type);
/// The inverse of `toExactString`.
std::optional<Type> parseType(std::string_view text);

/// A value is a list of leaves, in the order of a depth-first walk of its type. Outside any array, a scalar is one
/// word, and an array is a word (its length) followed by its item's leaves. Inside an array, a scalar is a column, and
/// an array is a column of `i64` offsets, one more than there are rows, followed by the leaves of all the rows' items.
/// If such rows have a length in their type, a word, their width, takes the place of the offsets: row i starts at
/// `i * width`.
struct Leaf {
  Scalar scalar;
  bool column;
};

std::vector<Leaf> leavesOf(const Type& type);

}  // namespace rt
}  // namespace pipec
