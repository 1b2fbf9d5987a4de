// The language's types, and the rules by which they meet.
#pragma once

#include <fmt/format.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/ir/Value.h"
#include "compiler/limits/Budget.h"
#include "runtime/values/Type.h"

namespace pipec::checker {

struct Type {
  /// The first three are open: the item of `[]` and the two sorts of literal take the type that they meet.
  enum class Kind : uint8_t { Unknown, Integer, Real, Scalar, Tuple, Record, Array, Function, Nothing };

  Kind kind = Kind::Unknown;
  Scalar scalar = Scalar::Bool;
  std::vector<Type> parts;         ///< The fields, or an array's item.
  std::vector<std::string> names;  ///< A record's field names.
  bool text = false;               ///< Whether an array of bytes is a `str`.
  Time time = Time::None;          ///< Of a scalar.
  /// Of an array in a declared type or a layout: its length as `rt::Type` spells it, and its value if that is known.
  /// The type of a value has neither, since the value has its lengths.
  std::string spelledLength;
  ir::Value length;
  std::shared_ptr<const rt::Filler> filler;  ///< Of a field in a declared type. Only an input heeds it.
  [[no_unique_address]] limits::Metered metered;

  static Type of(Scalar scalar) { return {Kind::Scalar, scalar}; }
  static Type of(Time time) { return {.kind = Kind::Scalar, .scalar = scalarOf(time), .time = time}; }
  static Type arrayOf(Type item) {
    Type array{Kind::Array};
    array.parts.push_back(std::move(item));
    return array;
  }
  static Type str() { return {.kind = Kind::Array, .parts = {of(Scalar::U8)}, .text = true}; }

  bool is(Scalar other) const { return kind == Kind::Scalar && scalar == other; }
  bool isTime() const { return time != Time::None; }
  bool isLiteral() const { return kind == Kind::Integer || kind == Kind::Real; }
  /// A `bool` counts.
  bool isNumber() const { return isLiteral() || kind == Kind::Scalar; }
  bool hasFields() const { return kind == Kind::Tuple || kind == Kind::Record; }
  bool isArray() const { return kind == Kind::Array; }
  bool isBytes() const { return isArray() && item().is(Scalar::U8); }
  bool hasLength() const { return !spelledLength.empty(); }
  const Type& item() const { return parts.front(); }

  /// Whether values of both have the same leaves with the same meaning, so `str` equals `[u8]`, and `date` `i32`.
  bool operator==(const Type& other) const;
};

/// Whether a `bool` may stand for 0 or 1 of another type, as it does in arithmetic.
enum class Bools : uint8_t { Apart, AsNumbers };

/// A record has the first type's order of fields.
std::optional<Type> commonType(const Type& a, const Type& b, Bools bools = Bools::Apart);
/// Whether an annotation or an assignment accepts it. A literal's value must also fit, and so must one that becomes a
/// date.
bool isAssignable(const Type& from, const Type& to);
/// Whether one is a date and the other a timestamp.
bool areUnlikeTimes(const Type& a, const Type& b);
/// Closes every open part: with the same part of `expected` where that suits, else as `i64` or `f64`.
Type settled(Type type, const Type* expected = nullptr);

/// For each field of `type`, the position of the same field in `other`, if both have just the same fields.
std::optional<std::vector<size_t>> matchFields(const Type& type, const Type& other);
/// A tuple's fields are named by their positions.
std::optional<size_t> findField(const Type& type, std::string_view name);
/// The same among that many fields, which have these names or none.
std::optional<size_t> findField(std::span<const std::string> names, size_t count, std::string_view name);

/// Whether its values can exist at run time.
bool isData(const Type& type);
bool holdsText(const Type& type);
/// The most arrays that enclose any part of it.
int arrayDepth(const Type& type);
/// The most arrays, tuples and records that enclose any part of it.
int depthOf(const Type& type);
/// At all depths.
size_t fieldCount(const Type& type);
/// How many IR values a value of a closed type consists of.
size_t leafCount(const Type& type);

/// One array in a type, with the number of its length among the leaves.
struct Level {
  Type& array;
  size_t leaf;
  bool isRow;  ///< Whether another array encloses it.
};

/// Outer ones first.
std::vector<Level> levelsOf(Type& type);
/// Whether any array in it has a length.
bool hasLengths(const Type& type);
Type withoutLengths(Type type);

std::string toString(const Type& type);
/// For a message, which a type of thousands of fields would drown.
std::string abbreviate(const Type& type);
/// Of a closed type of data.
rt::Type toRuntime(const Type& type);

}  // namespace pipec::checker

template <>
struct fmt::formatter<pipec::checker::Type> : formatter<std::string> {
  auto format(const pipec::checker::Type& type, format_context& context) const {
    return formatter<std::string>::format(abbreviate(type), context);
  }
};
