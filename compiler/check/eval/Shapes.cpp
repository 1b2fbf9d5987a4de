#include "compiler/check/eval/Shapes.h"

#include <algorithm>
#include <cctype>

#include "compiler/check/eval/Arrays.h"
#include "compiler/check/eval/Call.h"
#include "compiler/ir/Uniform.h"

namespace pipec::checker {
namespace {

using ir::Op;

/// The least and the most of some lengths. For none at all, the most is negative.
struct Span {
  ir::Value least, most;
};

/// Of the arrays in the value whose length is that leaf.
Span spanOf(Context& cx, const Value& value, size_t leaf) {
  ir::Builder& b = cx.builder;
  if (const auto* fields = value.as<Fields>()) {
    const Value* field = fields->values.begin();
    for (; leaf >= leafCount(field->type()); ++field) leaf -= leafCount(field->type());
    return spanOf(cx, *field, leaf);
  }
  const auto& array = value.get<Array>();
  if (leaf == 0) return {array.length, array.length};
  const Array spans = makeView(cx, array.length, [&](ir::Value position) {
    const auto [least, most] = spanOf(cx, itemAt(cx, array, position), leaf - 1);
    return Fields{{cx.typed(least), cx.typed(most)}};
  });
  const ir::Values each{uniformItem(b, spans.columns[0]), uniformItem(b, spans.columns[1])};
  const ir::Values all = each[0] && each[1] ? b.select(b.compute(Op::Lt, {b.integer(0), array.length}), each,
                                                       {b.integer(INT64_MAX), b.integer(-1)})
                                            : flatten(callLibrary(cx, "_whole_span", {spans}));
  return {all[0], all[1]};
}

/// That of the level's arrays, if they have just one.
ir::Value lengthAt(Context& cx, const Value& value, size_t leaf) {
  if (const ir::Value known = uniformItem(cx.builder, flatten(value)[leaf])) return known;
  return cx.builder.compute(Op::Max, {spanOf(cx, value, leaf).most, cx.builder.integer(0)});
}

std::string complaintAbout(const Level& level, std::string_view input) {
  const std::string& name = level.array.spelledLength;
  const std::string subject = input.empty() ? "the value" : fmt::format("input `{}`", input);
  const std::string found = fmt::format("{} has {} of length {{}}", subject, level.isRow ? "a row" : "an array");
  if (!level.array.length) return found + " and one of length {}, but its type needs them to be equal";
  const bool isNamed = name != rt::kAnyLength && !std::isdigit(name[0]);
  return found + (isNamed ? fmt::format(", but its type needs `{}`, which is {{}}", name) : ", but its type needs {}");
}

void requireLength(Context& cx, const Value& value, const Level& level, std::string_view input) {
  ir::Builder& b = cx.builder;
  const std::string complaint = complaintAbout(level, input);
  ir::Value& needed = level.array.length;
  if (!needed) needed = lengthAt(cx, value, level.leaf);
  if (uniformItem(b, flatten(value)[level.leaf]) == needed) return;
  const auto [least, most] = spanOf(cx, value, level.leaf);
  const ir::Value odd = b.select(b.compute(Op::Eq, {least, needed}), most, least);
  const ir::Value fits = b.compute(Op::Or, {b.compute(Op::Lt, {most, b.integer(0)}), b.compute(Op::Eq, {odd, needed})});
  cx.check(fits, complaint, {odd, needed}, input.empty() ? rt::Fault::Run : rt::Fault::Input);
  needed = b.compute(Op::Max, {needed, b.integer(0)});
}

Value withLengths(Context& cx, const Value& value, const Type& type) {
  if (!hasLengths(type)) return value;
  if (const auto* fields = value.as<Fields>()) {
    Fields shaped = *fields;
    for (size_t i = 0; i < type.parts.size(); ++i) shaped.values[i] = withLengths(cx, fields->values[i], type.parts[i]);
    return shaped;
  }
  Array array = value.get<Array>();
  if (type.length) array.length = type.length;
  if (!hasLengths(type.item())) return array;
  return makeView(cx, array.length, [&](ir::Value i) { return withLengths(cx, itemAt(cx, array, i), type.item()); });
}

}  // namespace

Type shapeOf(Context& cx, const Value& value) {
  Type shape = value.type();
  const ir::Values leaves = flatten(value);
  for (const auto& [array, leaf, isRow] : levelsOf(shape)) {
    if (isRow && !array.text) array.length = uniformItem(cx.builder, leaves[leaf]);
    if (array.length) array.spelledLength = rt::kImpliedLength;
  }
  return shape;
}

ir::Value widthOf(Context& cx, const Array& rows) {
  ir::Builder& b = cx.builder;
  const ir::Value width = rows.type.item().isArray() ? uniformItem(b, rows.columns[0]) : ir::Value{};
  if (!width || cx.declaredLengths.contains(width)) return width;
  return b.select(b.compute(Op::Lt, {b.integer(0), rows.length}), width, b.integer(0));
}

Type requireLengths(Context& cx, const Value& value, Type type, std::string_view input) {
  for (const Level& level : levelsOf(type)) {
    if (!level.array.hasLength()) continue;
    requireLength(cx, value, level, input);
    if (level.array.spelledLength != rt::kImpliedLength) cx.declaredLengths.insert(level.array.length);
  }
  return type;
}

Value conform(Context& cx, const Value& value, const Type& type, std::string_view input) {
  Type shape = requireLengths(cx, value, type, input);
  const ir::Values leaves = flatten(value);
  const bool hasThem = std::ranges::all_of(levelsOf(shape), [&](const Level& level) {
    return !level.array.length || uniformItem(cx.builder, leaves[level.leaf]) == level.array.length;
  });
  return hasThem ? value : withLengths(cx, value, shape);
}

void bindLengths(Context& cx, Scope& scope, const Value& value, Type type) {
  for (const Level& level : levelsOf(type)) {
    const std::string& name = level.array.spelledLength;
    const bool isName = level.array.hasLength() && name != rt::kAnyLength && name != rt::kImpliedLength;
    if (!isName || level.array.length || scope.find(name)) continue;
    const std::string_view kept = *cx.lengthNames.insert(name).first;
    scope.bind(kept, Binding::Kind::Constant, cx.typed(lengthAt(cx, value, level.leaf)));
  }
}

}  // namespace pipec::checker
