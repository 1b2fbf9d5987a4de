#include "compiler/check/intrinsics/AsFields.h"

#include <algorithm>

#include "compiler/check/eval/Arrays.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/Function.h"
#include "compiler/check/eval/Shapes.h"
#include "compiler/ir/Tuning.h"
#include "compiler/limits/Limits.h"

namespace pipec::checker {
namespace {

constexpr int64_t kTooManyToCount = limits::kValueFields + 1;

Type itemShapeOf(Context& cx, const Value& items) { return shapeOf(cx, settle(cx, items)).item(); }

std::optional<int64_t> lengthOf(const Context& cx, const Type& array) {
  const std::optional<Word> length = array.length ? cx.module.constantOf(array.length) : std::nullopt;
  return length ? std::optional<int64_t>(std::min<Word>(*length, kTooManyToCount)) : std::nullopt;
}

void adoptLengths(const Context& cx, Type& shape, const Type& other) {
  if (shape.isArray() && other.isArray()) {
    if (!lengthOf(cx, shape)) shape.length = other.length;
    adoptLengths(cx, shape.parts[0], other.item());
  } else if (const auto match = shape.hasFields() ? matchFields(shape, other) : std::nullopt) {
    for (size_t i = 0; i < match->size(); ++i) adoptLengths(cx, shape.parts[i], other.parts[(*match)[i]]);
  }
}

/// None if an array has no constant length, or no items.
std::optional<int64_t> countScalars(const Context& cx, const Type& shape) {
  int64_t count = shape.parts.empty() ? 1 : 0;
  for (const Type& part : shape.parts) {
    const std::optional<int64_t> own = countScalars(cx, part);
    if (!own) return std::nullopt;
    count += *own;
  }
  if (shape.isArray()) count *= lengthOf(cx, shape).value_or(0);
  return count > 0 ? std::optional(std::min(count, kTooManyToCount)) : std::nullopt;
}

Value spread(Context& cx, const Value& value, const Type& shape) {
  if (arrayDepth(shape) == 0) return value;
  const Type type = value.type();
  if (shape.isArray() ? !type.isArray() : !matchFields(shape, type))
    cx.fail(kTypeMismatch, withoutLengths(shape), type);
  Fields fields{.names = shape.names};
  if (const auto* array = value.as<Array>()) {
    const ir::Values both = {shape.length, array->length};
    cx.check(cx.builder.compute(ir::Op::Eq, both), "the running value has {} items, but meets an array of {}", both);
    for (int64_t i = 0; i < lengthOf(cx, shape); ++i)
      fields.values.push_back(spread(cx, itemAt(cx, *array, cx.builder.integer(i)), shape.item()));
    return fields;
  }
  const std::vector<size_t> match = matchFields(shape, type).value();
  for (const auto [part, field] : llvm::zip_equal(shape.parts, match))
    fields.values.push_back(spread(cx, value.get<Fields>().values[field], part));
  return fields;
}

Value gather(Context& cx, const Value& value, const Type& shape) {
  if (arrayDepth(shape) == 0) return value;
  Fields fields = value.get<Fields>();
  for (size_t i = 0; i < fields.values.size(); ++i)
    fields.values[i] = gather(cx, fields.values[i], shape.parts[shape.isArray() ? 0 : i]);
  return shape.isArray() ? Value(listArray(cx, meet(cx, fields.values))) : fields;
}

const Type& shapeIn(const Value& function) { return std::get<Type>(function.get<FunctionPtr>()->body); }

}  // namespace

Value runningShape(Context& cx, const Values& x) {
  Type shape = itemShapeOf(cx, x[0]);
  for (const Value& other : llvm::drop_begin(x)) adoptLengths(cx, shape, itemShapeOf(cx, other));
  const std::optional<int64_t> scalars = countScalars(cx, shape);
  if (!scalars) fail(cx.place.range, kArrayInState, cx.place.stage, withoutLengths(shape));
  if (*scalars == kTooManyToCount) cx.fail(kTooManyFields, limits::kValueFields);
  return share({.body = std::move(shape)});
}

bool hasFewFields(Context& cx, const Array& items) {
  return countScalars(cx, itemShapeOf(cx, items)).value_or(kTooManyToCount) <= tuning::kShortRow;
}

Value toFields(Context& cx, const Values& x) { return spread(cx, x[0], shapeIn(x[1])); }

Value fromFields(Context& cx, const Values& x) { return gather(cx, x[0], shapeIn(x[1])); }

}  // namespace pipec::checker
