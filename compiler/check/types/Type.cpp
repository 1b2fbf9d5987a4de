#include "compiler/check/types/Type.h"

#include <algorithm>
#include <charconv>

namespace pipec::checker {
namespace {

using Kind = Type::Kind;

std::optional<Scalar> commonInteger(Scalar a, Scalar b) {
  if (isSigned(a) == isSigned(b)) return std::max(a, b);
  if (isUnsigned(a)) std::swap(a, b);
  for (const Scalar wide : {Scalar::I16, Scalar::I32, Scalar::I64}) {
    if (wide >= a && bytesOf(wide) > bytesOf(b)) return wide;
  }
  return std::nullopt;
}

std::optional<Scalar> commonScalar(Scalar a, Scalar b, Bools bools) {
  if (a == b) return a;
  if (a > b) std::swap(a, b);
  if (a == Scalar::Bool) return bools == Bools::AsNumbers ? std::optional(b) : std::nullopt;
  if (a == Scalar::F16 && b == Scalar::BF16) return Scalar::F32;
  return isFloat(b) ? b : commonInteger(a, b);
}

std::optional<Type> commonNumber(const Type& a, const Type& b, Bools bools) {
  if (a.kind > b.kind) return commonNumber(b, a, bools);
  if (b.isLiteral()) return b;
  if (a.isLiteral() && !b.is(Scalar::Bool)) {
    return a.kind == Kind::Real && isInteger(b.scalar) ? Type::of(Scalar::F64) : b;
  }
  if (a.isTime() && b.isTime()) return a.time == b.time ? std::optional(b) : std::nullopt;
  const auto scalar = commonScalar(settled(a).scalar, b.scalar, bools);
  return scalar ? std::optional(Type::of(*scalar)) : std::nullopt;
}

/// As `matchFields`, but an array's item counts as its one field.
std::optional<std::vector<size_t>> matchParts(const Type& type, const Type& other) {
  if (type.isArray() && other.isArray()) return std::vector<size_t>{0};
  return matchFields(type, other);
}

std::string joinFields(const Type& type) {
  std::string text;
  for (size_t i = 0; i < type.parts.size(); ++i) {
    if (i > 0) text += ", ";
    if (type.kind == Kind::Record) text += type.names[i] + ": ";
    text += toString(type.parts[i]);
  }
  return type.hasLength() && type.spelledLength != rt::kImpliedLength ? text + "; " + type.spelledLength : text;
}

void addLevels(std::vector<Level>& levels, Type& type, size_t& leaf, bool inArray) {
  if (type.isArray()) levels.push_back({type, leaf, inArray});
  if (type.isArray() || type.kind == Kind::Scalar) ++leaf;
  for (Type& part : type.parts) addLevels(levels, part, leaf, inArray || type.isArray());
}

}  // namespace

bool Type::operator==(const Type& other) const {
  return kind == other.kind && scalar == other.scalar && parts == other.parts && names == other.names;
}

std::optional<Type> commonType(const Type& a, const Type& b, Bools bools) {
  if (a.kind == Kind::Unknown) return b;
  if (b.kind == Kind::Unknown) return a;
  if (a.isNumber() && b.isNumber()) return commonNumber(a, b, bools);
  if (a.kind == b.kind && a.parts.empty()) return a;
  const auto match = matchParts(a, b);
  if (!match) return std::nullopt;

  Type common{.kind = a.kind, .names = a.names};
  for (size_t i = 0; i < a.parts.size(); ++i) {
    auto part = commonType(a.parts[i], b.parts[(*match)[i]], bools);
    if (!part) return std::nullopt;
    common.parts.push_back(*std::move(part));
  }
  const auto suitsText = [](const Type& type) { return type.text || type.item().kind == Kind::Unknown; };
  common.text = (a.text || b.text) && suitsText(a) && suitsText(b);
  return common;
}

bool isAssignable(const Type& from, const Type& to) {
  if (from.kind == Kind::Unknown) return true;
  if (from.isLiteral()) return to.isNumber() && !to.is(Scalar::Bool);
  if (from.kind == Kind::Scalar && to.isTime()) return isInteger(from.scalar) && !areUnlikeTimes(from, to);
  if (from.kind == Kind::Scalar) return commonType(from, to) == to;
  const auto match = matchParts(from, to);
  if (!match) return false;
  for (size_t i = 0; i < from.parts.size(); ++i) {
    if (!isAssignable(from.parts[i], to.parts[(*match)[i]])) return false;
  }
  return true;
}

bool areUnlikeTimes(const Type& a, const Type& b) { return a.isTime() && b.isTime() && a.time != b.time; }

Type settled(Type type, const Type* expected) {
  if (type.kind == Kind::Unknown || type.isLiteral()) {
    if (expected && isAssignable(type, *expected)) return withoutLengths(*expected);
    return Type::of(type.kind == Kind::Real ? Scalar::F64 : Scalar::I64);
  }
  const auto match = expected ? matchParts(type, *expected) : std::nullopt;
  for (size_t i = 0; i < type.parts.size(); ++i) {
    type.parts[i] = settled(std::move(type.parts[i]), match ? &expected->parts[(*match)[i]] : nullptr);
  }
  return type;
}

std::optional<std::vector<size_t>> matchFields(const Type& type, const Type& other) {
  if (!type.hasFields() || type.kind != other.kind || type.parts.size() != other.parts.size()) return std::nullopt;
  std::vector<size_t> positions;
  for (size_t i = 0; i < type.parts.size(); ++i) {
    const auto position =
        type.kind == Kind::Tuple || type.names[i] == other.names[i] ? i : findField(other, type.names[i]);
    if (!position) return std::nullopt;
    positions.push_back(*position);
  }
  return positions;
}

std::optional<size_t> findField(const Type& type, std::string_view name) {
  return type.hasFields() ? findField(type.names, type.parts.size(), name) : std::nullopt;
}

std::optional<size_t> findField(std::span<const std::string> names, size_t count, std::string_view name) {
  size_t position = count;
  if (!names.empty()) {
    position = std::ranges::find(names, name) - names.begin();
    limits::spend(limits::cost::kWord, position);
  } else if (name == "0" || !name.starts_with('0')) {
    std::from_chars(name.data(), name.data() + name.size(), position);
  }
  return position < count ? std::optional(position) : std::nullopt;
}

bool isData(const Type& type) {
  return type.kind != Kind::Function && type.kind != Kind::Nothing && std::ranges::all_of(type.parts, isData);
}

bool holdsText(const Type& type) { return type.text || std::ranges::any_of(type.parts, holdsText); }

int arrayDepth(const Type& type) {
  limits::spend(limits::cost::kWord);
  int depth = 0;
  for (const Type& part : type.parts) depth = std::max(depth, arrayDepth(part));
  return type.isArray() ? depth + 1 : depth;
}

int depthOf(const Type& type) {
  int depth = 0;
  for (const Type& part : type.parts) depth = std::max(depth, depthOf(part) + 1);
  return depth;
}

size_t fieldCount(const Type& type) {
  limits::spend(limits::cost::kWord);
  size_t count = type.hasFields() ? type.parts.size() : 0;
  for (const Type& part : type.parts) count += fieldCount(part);
  return count;
}

size_t leafCount(const Type& type) {
  limits::spend(limits::cost::kWord);
  size_t count = type.kind == Kind::Scalar || type.isArray() ? 1 : 0;
  for (const Type& part : type.parts) count += leafCount(part);
  return count;
}

std::vector<Level> levelsOf(Type& type) {
  std::vector<Level> levels;
  size_t leaf = 0;
  addLevels(levels, type, leaf, false);
  return levels;
}

bool hasLengths(const Type& type) { return type.hasLength() || std::ranges::any_of(type.parts, hasLengths); }

Type withoutLengths(Type type) {
  for (const Level& level : levelsOf(type)) {
    level.array.spelledLength.clear();
    level.array.length = {};
  }
  return type;
}

std::string toString(const Type& type) {
  switch (type.kind) {
    case Kind::Unknown: return "";
    case Kind::Integer: return "integer";
    case Kind::Real: return "float";
    case Kind::Scalar: return std::string(nameOf(type.scalar, type.time));
    case Kind::Tuple: return '(' + joinFields(type) + ')';
    case Kind::Record: return '{' + joinFields(type) + '}';
    case Kind::Array: return type.text ? "str" : '[' + joinFields(type) + ']';
    case Kind::Function: return "function";
    case Kind::Nothing: break;
  }
  return "no value";
}

std::string abbreviate(const Type& type) {
  constexpr size_t kMaxShown = 500;
  const std::string whole = toString(type);
  return whole.size() <= kMaxShown ? whole : whole.substr(0, kMaxShown) + "...";
}

rt::Type toRuntime(const Type& type) {
  limits::spend(limits::cost::kStep);
  rt::Type result{.scalar = type.scalar, .names = type.names, .length = type.spelledLength, .time = type.time};
  if (type.filler) result.filler = *type.filler;
  if (type.kind == Kind::Tuple) result.kind = rt::Type::Kind::Tuple;
  if (type.kind == Kind::Record) result.kind = rt::Type::Kind::Record;
  if (type.isArray()) result.kind = type.text ? rt::Type::Kind::Text : rt::Type::Kind::Array;
  for (const Type& part : type.parts) result.parts.push_back(toRuntime(part));
  return result;
}

}  // namespace pipec::checker
