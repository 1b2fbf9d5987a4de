#include "tools/data/json/JsonType.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "runtime/values/Calendar.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/json/JsonReader.h"
#include "tools/data/values/Names.h"
#include "tools/data/values/TypedValue.h"

namespace pipec::data {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kMaxNesting = 64;
constexpr size_t kMaxTupleFields = 16;
constexpr size_t kMaxFields = 4096;

/// A type that more items may still change.
struct Shape {
  /// The kinds of numbers, and of strings, are in the order in which they give way to each other.
  enum class Kind : uint8_t {
    Unknown,
    Integer,
    Unsigned,
    NonFinite,
    Float,
    Bool,
    Date,
    Timestamp,
    Text,
    Array,
    Tuple,
    Record
  };

  bool isNumber() const { return kind >= Kind::Integer && kind <= Kind::Float; }
  bool isString() const { return kind == Kind::NonFinite || (kind >= Kind::Date && kind <= Kind::Text); }

  Kind kind = Kind::Unknown;
  std::vector<Shape> parts;
  std::vector<std::string> names;
  bool hasNulls = false;
  bool isOptional = false;  ///< Of a field that some objects lack.
};

using enum Shape::Kind;

bool merge(Shape& shape, const Shape& other);

bool mergeRecords(Shape& shape, const Shape& other) {
  const size_t known = shape.parts.size();
  for (size_t i = 0; i < known; ++i) shape.parts[i].isOptional |= std::ranges::count(other.names, shape.names[i]) == 0;
  for (size_t i = 0; i < other.parts.size(); ++i) {
    const size_t own = std::ranges::find(shape.names, other.names[i]) - shape.names.begin();
    if (own == shape.parts.size()) {
      if (own == kMaxFields) refuse("the objects have over {} different keys", kMaxFields);
      shape.names.push_back(other.names[i]);
      shape.parts.push_back({.isOptional = true});
    }
    if (!merge(shape.parts[own], other.parts[i])) return false;
  }
  return true;
}

/// Widens `shape` to cover `other`, if any shape does.
bool merge(Shape& shape, const Shape& other) {
  shape.hasNulls |= other.hasNulls;
  shape.isOptional |= other.isOptional;
  const auto [lower, higher] = std::minmax({shape.kind, other.kind});
  if (shape.kind == Unknown) {
    std::tie(shape.kind, shape.parts, shape.names) = std::tie(other.kind, other.parts, other.names);
  } else if (lower == higher) {
    return lower == Record ? mergeRecords(shape, other) : std::ranges::equal(shape.parts, other.parts, merge);
  } else if (shape.isNumber() && other.isNumber()) {
    shape.kind = higher == NonFinite ? Float : higher;
  } else if (shape.isString() && other.isString()) {
    shape.kind = lower == NonFinite ? Text : higher;
  } else {
    return other.kind == Unknown;
  }
  return true;
}

Shape shapeOf(const Json& json);

Shape shapeOfArray(const Json& items) {
  Shape common;
  Shape tuple{Tuple};
  bool alike = true;
  bool fitsTuple = items.size() <= kMaxTupleFields;
  for (size_t i = 0; const Json& json : items) {
    Shape item = shapeOf(json);
    alike = alike && merge(common, item);
    if (!alike && !fitsTuple) refuse("item {} of an array differs in type from those before it", i);
    if (fitsTuple) tuple.parts.push_back(std::move(item));
    ++i;
  }
  return alike ? Shape{Array, {common}} : tuple;
}

Shape shapeOfObject(const Json& object) {
  size_t numbered = 0;
  for (const auto& field : object.items()) numbered += field.key() == std::to_string(numbered);
  if (numbered > 0 && numbered == object.size()) {
    if (Shape items = shapeOfArray(object); items.kind == Array) return items;
  }
  Shape record{Record};
  for (auto field = object.begin(); field != object.end(); ++field) {
    std::string name = fieldNameOf(field.key(), 0);
    if (std::ranges::count(record.names, name) > 0) refuse("two keys would both be the field `{}`", name);
    record.names.push_back(name);
    record.parts.push_back(shapeOf(field.value()));
  }
  return record;
}

Shape::Kind kindOfString(std::string_view text) {
  constexpr size_t kDateBytes = 10;
  if (isNonFiniteName(text)) return NonFinite;
  // Without its dashes, a date is more likely some code.
  if (text.size() < kDateBytes || text[4] != '-') return Text;
  if (text.size() == kDateBytes) return parseTime(Time::Date, text) ? Date : Text;
  return parseTime(Time::Timestamp, text) ? Timestamp : Text;
}

Shape shapeOf(const Json& json) {
  if (json.is_null()) return {.hasNulls = true};
  if (json.is_array()) return shapeOfArray(json);
  if (json.is_object()) return shapeOfObject(json);
  if (json.is_string()) return {kindOfString(json.get_ref<const std::string&>())};
  if (json.is_boolean()) return {Bool};
  if (json.is_number_float()) return {Float};
  return {json.is_number_unsigned() && json.get<uint64_t>() > INT64_MAX ? Unsigned : Integer};
}

rt::Type typeOf(const Shape& shape) {
  std::vector<rt::Type> parts;
  for (const Shape& part : shape.parts) {
    rt::Type& type = parts.emplace_back(typeOf(part));
    const bool needsFiller = part.isOptional || part.hasNulls;
    const bool takesFiller = part.kind != Tuple && part.kind != Record;
    if (needsFiller && takesFiller) type.filler = rt::Filler{type.wordIfMissing().value_or(0)};
  }
  if (shape.kind == Record && parts.empty()) refuse("no type fits `{{}}`");
  // Only a float and a text have a value that shows a gap.
  const bool hasGaps = shape.hasNulls || shape.isOptional;
  switch (shape.kind) {
    case Integer: return scalarType(hasGaps ? Scalar::F64 : Scalar::I64);
    case Unsigned: return scalarType(hasGaps ? Scalar::F64 : Scalar::U64);
    case Bool: return scalarType(hasGaps ? Scalar::F64 : Scalar::Bool);
    case Date: return hasGaps ? textType() : rt::Type::of(Time::Date);
    case Timestamp: return hasGaps ? textType() : rt::Type::of(Time::Timestamp);
    case Text: return textType();
    case Array: return arrayType(parts[0]);
    case Tuple: return {.kind = rt::Type::Kind::Tuple, .parts = parts};
    case Record: return recordType(shape.names, parts);
    default: return scalarType(Scalar::F64);
  }
}

}  // namespace

rt::Type inferJsonType(std::string_view text, JsonForm form) {
  // The library copies values by recursion, even as it parses them.
  JsonText strict(text, form == JsonForm::Value ? JsonText::formOf(text) : form, 0, kMaxNesting);
  try {
    return typeOf(shapeOf(Json::parse(strict.begin(), strict.end())));
  } catch (const Json::exception& error) {
    refuseJson(error, strict);
  }
}

}  // namespace pipec::data
