#include "tools/data/json/JsonType.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tools/data/files/Refusal.h"
#include "tools/data/json/JsonReader.h"
#include "tools/data/values/Names.h"
#include "tools/data/values/TypedValue.h"

namespace pipec::data {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kMaxNesting = 64;
constexpr size_t kMaxTupleFields = 16;

/// A type that more items may still change.
struct Shape {
  /// The kinds of numbers are in the order in which they give way to each other.
  enum class Kind : uint8_t { Unknown, Integer, Unsigned, NonFinite, Float, Bool, Text, Array, Tuple, Record };

  bool isNumber() const { return kind >= Kind::Integer && kind <= Kind::Float; }

  Kind kind = Kind::Unknown;
  std::vector<Shape> parts;
  std::vector<std::string> names;
};

using enum Shape::Kind;

bool merge(Shape& shape, const Shape& other);

bool mergeParts(Shape& shape, const Shape& other) {
  if (shape.parts.size() != other.parts.size()) return false;
  for (size_t i = 0; i < other.parts.size(); ++i) {
    size_t own = shape.kind == Record ? std::ranges::find(shape.names, other.names[i]) - shape.names.begin() : i;
    if (own == shape.parts.size() || !merge(shape.parts[own], other.parts[i])) return false;
  }
  return true;
}

/// Widens `shape` to cover `other`, if any shape does.
bool merge(Shape& shape, const Shape& other) {
  if (shape.kind == Unknown) shape = other;
  if (shape.kind == other.kind) return mergeParts(shape, other);
  auto [lower, higher] = std::minmax({shape.kind, other.kind});
  if (shape.isNumber() && other.isNumber()) {
    shape.kind = higher == NonFinite ? Float : higher;
  } else if (lower == NonFinite && higher == Text) {
    shape.kind = Text;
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
  for (size_t i = 0; i < items.size(); ++i) {
    Shape item = shapeOf(items[i]);
    alike = alike && merge(common, item);
    if (!alike && !fitsTuple) refuse("item {} of an array differs in type from those before it", i);
    if (fitsTuple) tuple.parts.push_back(std::move(item));
  }
  return alike ? Shape{Array, {common}} : tuple;
}

Shape shapeOfObject(const Json& object) {
  if (object.empty()) refuse("no type fits `{{}}`");
  Shape record{Record};
  for (auto field = object.begin(); field != object.end(); ++field) {
    std::string name = fieldNameOf(field.key(), 0);
    if (std::ranges::count(record.names, name) > 0) refuse("two keys would both be the field `{}`", name);
    record.names.push_back(name);
    record.parts.push_back(shapeOf(field.value()));
  }
  return record;
}

Shape shapeOf(const Json& json) {
  if (json.is_null()) refuse("no type fits `null`");
  if (json.is_array()) return shapeOfArray(json);
  if (json.is_object()) return shapeOfObject(json);
  if (json.is_string()) return {isNonFiniteName(json.get_ref<const std::string&>()) ? NonFinite : Text};
  if (json.is_boolean()) return {Bool};
  if (json.is_number_float()) return {Float};
  return {json.is_number_unsigned() && json.get<uint64_t>() > INT64_MAX ? Unsigned : Integer};
}

rt::Type typeOf(const Shape& shape) {
  std::vector<rt::Type> parts;
  for (const Shape& part : shape.parts) parts.push_back(typeOf(part));
  switch (shape.kind) {
    case Integer: return scalarType(Scalar::I64);
    case Unsigned: return scalarType(Scalar::U64);
    case Bool: return scalarType(Scalar::Bool);
    case Text: return textType();
    case Array: return arrayType(parts[0]);
    case Tuple: return {.kind = rt::Type::Kind::Tuple, .parts = parts};
    case Record: return recordType(shape.names, parts);
    default: return scalarType(Scalar::F64);
  }
}

/// On the text, because the library copies values by recursion even as it parses them.
void checkNesting(std::string_view text) {
  int64_t depth = 0;
  bool inString = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '\\') ++i;
    inString ^= letter == '"';
    if (!inString) depth += (letter == '[' || letter == '{') - (letter == ']' || letter == '}');
    if (depth > kMaxNesting) refuse("the value is nested more than {} deep", kMaxNesting);
  }
}

}  // namespace

rt::Type inferJsonType(std::string_view text) {
  checkNesting(text);
  try {
    return typeOf(shapeOf(Json::parse(text)));
  } catch (const Json::exception& error) {
    refuseJson(error);
  }
}

}  // namespace pipec::data
