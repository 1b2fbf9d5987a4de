#include "compiler/check/eval/Convert.h"

#include "compiler/check/eval/Arrays.h"
#include "compiler/check/eval/Call.h"
#include "compiler/check/eval/Shapes.h"
#include "runtime/values/Calendar.h"

namespace pipec::checker {
namespace {

Value convertLiteral(Context& cx, const Literal& literal, const Type& type) {
  if (type.isLiteral()) return type.kind == Type::Kind::Real ? Literal(literal.real()) : literal;
  const std::optional<Word> word = literal.fit(type.scalar);
  if (!word && !cx.guessing) cx.fail(kLiteralRange, literal.toString(), type);
  return Typed{cx.module.constant(type.scalar, word.value_or(0)), type.scalar, type.time};
}

Value numberToTime(Context& cx, const Value& number, Time time) {
  return callLibrary(cx, time == Time::Date ? "_to_date" : "_to_timestamp", {number});
}

Value convertTyped(Context& cx, const Typed& typed, const Type& type) {
  if (typed.type == type.scalar) return Typed{typed.value, type.scalar, type.time};
  return type.isTime() ? numberToTime(cx, typed, type.time) : cx.typed(cx.builder.cast(type.scalar, typed.value));
}

Value convertFields(Context& cx, const Value& value, const Type& type) {
  const std::vector<size_t> sources = matchFields(type, value.type()).value();
  Fields converted{.names = type.names};
  for (size_t i = 0; i < sources.size(); ++i) {
    converted.values.push_back(convert(cx, value.get<Fields>().values[sources[i]], type.parts[i]));
  }
  return converted;
}

Value convertArray(Context& cx, const Array& array, const Type& type) {
  Array converted = array;
  if (array.type != type) {
    const bool isEmptyLiteral = array.type.item().kind == Type::Kind::Unknown;
    converted = makeView(cx, array.length, [&](ir::Value position) {
      return isEmptyLiteral ? zeroOf(cx, type.item()) : convert(cx, itemAt(cx, array, position), type.item());
    });
  }
  converted.type = type;
  return converted;
}

/// Whether casts of its scalars could make one type the other.
bool differsOnlyInScalars(const Type& from, const Type& to) {
  if (from.isNumber()) return to.isNumber();
  return from.isArray() && to.isArray() && differsOnlyInScalars(from.item(), to.item());
}

}  // namespace

Value convert(Context& cx, const Value& value, const Type& type) {
  limits::spend(limits::cost::kObject);
  if (const auto* literal = value.as<Literal>()) return convertLiteral(cx, *literal, type);
  if (const auto* typed = value.as<Typed>()) return convertTyped(cx, *typed, type);
  if (const auto* array = value.as<Array>()) return convertArray(cx, *array, type);
  return value.as<Fields>() ? convertFields(cx, value, type) : value;
}

Value coerce(Context& cx, const Value& value, const Type& type) {
  const Type found = value.type();
  if (isAssignable(found, type)) {
    return hasLengths(type) ? conform(cx, convert(cx, value, withoutLengths(type)), type) : convert(cx, value, type);
  }
  if (value.isNothing()) cx.fail(kNoValue);
  if (areUnlikeTimes(found, type)) cx.fail(kUnlikeTimes);
  if (found.text && type.isTime()) cx.fail(kTextForTime, type);
  cx.fail(differsOnlyInScalars(found, type) ? kNeedsCast : kTypeMismatch, type, found);
}

Value cast(Context& cx, const Value& value, Scalar type) {
  return eachScalar(cx, {value}, [&](const Values& scalars) {
    const auto* literal = scalars[0].as<Literal>();
    return literal ? cx.typed(cx.module.constant(type, literal->cast(type))) : convert(cx, scalars[0], Type::of(type));
  });
}

Value cast(Context& cx, const Value& value, Time time) {
  const auto* text = value.as<Array>();
  if (const std::optional<Word> word = text && text->spelling ? parseTime(time, *text->spelling) : std::nullopt) {
    return convert(cx, Literal::ofInteger(static_cast<int64_t>(*word)), Type::of(time));
  }
  if (holdsText(value.type())) cx.fail(kTextForTime, Type::of(time));
  return eachScalar(cx, {value}, [&](const Values& scalars) { return numberToTime(cx, scalars[0], time); });
}

void requireData(const Context& cx, const Type& type) {
  if (type.kind == Type::Kind::Function) cx.fail(kFunctionAsData);
  if (type.kind == Type::Kind::Nothing) cx.fail(kNoValue);
  for (const Type& part : type.parts) requireData(cx, part);
}

Value settle(Context& cx, const Value& value) {
  if (value.as<Typed>()) return value;
  const Type type = value.type();
  requireData(cx, type);
  return convert(cx, value, settled(type));
}

Type requireCommonType(const Context& cx, const Values& values, Bools bools) {
  Type common;
  for (const Value& value : values) {
    const Type type = value.type();
    requireData(cx, type);
    std::optional<Type> wider = commonType(common, type, bools);
    if (areUnlikeTimes(common, type)) cx.fail(kUnlikeTimes);
    if (!wider) cx.fail(kNoCommonType, common, type);
    common = *std::move(wider);
  }
  return common;
}

Values meet(Context& cx, const Values& values, Bools bools, const Type* expected) {
  const Type type = settled(requireCommonType(cx, values, bools), expected);
  Values converted;
  for (const Value& value : values) converted.push_back(convert(cx, value, type));
  return converted;
}

Value zeroOf(Context& cx, const Type& type) {
  if (type.kind == Type::Kind::Scalar) return Typed{cx.module.zero({type.scalar}), type.scalar, type.time};
  if (type.isArray()) return convertArray(cx, emptyArray(cx), type);
  Fields fields{.names = type.names};
  for (const Type& part : type.parts) fields.values.push_back(zeroOf(cx, part));
  return fields;
}

ir::Value requireBool(Context& cx, const Value& value) {
  const auto* typed = value.as<Typed>();
  if (!typed || typed->type != Scalar::Bool) cx.fail(kTypeMismatch, Type::of(Scalar::Bool), value.type());
  return typed->value;
}

Value requireInteger(const Context& cx, const Value& value) {
  if (const auto* typed = value.as<Typed>(); typed && isInteger(typed->type)) return value;
  if (const auto* literal = value.as<Literal>()) {
    if (std::optional<Literal> whole = literal->whole()) return *std::move(whole);
  }
  cx.fail(kWrongKind, "an integer", value.type());
}

void requireFewFields(const Context& cx, const Type& type, size_t limit) {
  if (fieldCount(type) > limit) cx.fail(kTooManyFields, limit);
}

const Array& requireArray(const Context& cx, const Value& value) {
  if (!value.as<Array>()) cx.fail(kWrongKind, "an array", value.type());
  return value.get<Array>();
}

}  // namespace pipec::checker
