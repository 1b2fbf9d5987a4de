// The library checks a script's arguments before they get here, so these trust theirs.
#include "compiler/check/intrinsics/Intrinsics.h"

#include <algorithm>

#include "compiler/check/eval/Arithmetic.h"
#include "compiler/check/eval/Arrays.h"
#include "compiler/check/eval/Call.h"
#include "compiler/check/eval/Codes.h"
#include "compiler/check/eval/Compare.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/Operators.h"
#include "compiler/check/eval/Shapes.h"
#include "compiler/check/eval/Stored.h"
#include "compiler/check/intrinsics/AsFields.h"
#include "compiler/check/intrinsics/Claims.h"
#include "compiler/check/intrinsics/Shared.h"
#include "compiler/check/intrinsics/Slots.h"
#include "compiler/check/intrinsics/Sorts.h"
#include "compiler/check/intrinsics/Stages.h"
#include "compiler/check/intrinsics/Sweeps.h"
#include "compiler/check/intrinsics/Tests.h"
#include "compiler/ir/Tuning.h"

namespace pipec::checker {
namespace {

const Array& array(const Value& value) { return value.get<Array>(); }

std::string_view text(const Value& value) { return value.get<Message>().text; }

ir::Value position(Context& cx, const Value& value) {
  return coerce(cx, value, Type::of(Scalar::I64)).get<Typed>().value;
}

Values after(const Values& values, std::ptrdiff_t count) { return {values.begin() + count, values.end()}; }

bool isIntegral(const Type& type) {
  if (type.hasFields()) return std::ranges::all_of(type.parts, isIntegral);
  return type.kind == Type::Kind::Integer || (type.kind == Type::Kind::Scalar && !isFloat(type.scalar));
}

/// Or an array of them, as a script spells it.
bool isFloatLiteral(const Value& value) {
  return value.as<Array>() ? array(value).spellsFloats : value.type().kind == Type::Kind::Real;
}

std::optional<ast::BinaryOp> bareOperatorOf(const Value& function) {
  const auto* op = std::get_if<ast::BinaryOp>(&function.get<FunctionPtr>()->body);
  return op ? std::optional(*op) : std::nullopt;
}

/// `__is_operator(f, spelling)`: whether `f` is that bare operator.
Value isOperator(Context& /*cx*/, const Values& x) {
  const std::optional<ast::BinaryOp> op = bareOperatorOf(x[0]);
  return Static{op && spelling(*op) == text(x[1])};
}

/// `__is(x, sort)`, where a sort is a scalar type's name or one of the words below. A flat value holds no array,
/// and an integral one no float either.
Value is(Context& cx, const Values& x) {
  const Type type = x[0].type();
  const std::string_view sort = text(x[1]);
  if (sort == "array") return Static{type.isArray()};
  if (sort == "text") return Static{type.text};
  if (sort == "filtered") return Static{isFiltered(cx, array(x[0]))};
  if (sort == "sized") return Static{isSized(cx, array(x[0]))};
  if (sort == "large") return Static{isLarge(cx, array(x[0]))};
  if (sort == "large row") return Static{isLargeRow(cx, array(x[0]))};
  if (sort == "coded") return Static{isCoded(cx, array(x[0]))};
  if (sort == "harmless") return Static{readingOf(cx, array(x[0])).isHarmless};
  if (sort == "shared") return Static{isShared(cx, array(x[0]))};
  if (sort == "reused") return Static{isReused(cx, array(x[0]))};
  if (sort == "stored") return Static{isStoredData(cx, array(x[0]))};
  if (sort == "even") return Static{bool(widthOf(cx, array(x[0])))};
  if (sort == "few fields") return Static{hasFewFields(cx, array(x[0]))};
  if (sort == "arithmetic") return Static{bareOperatorOf(x[0]) >= ast::BinaryOp::BitOr};
  if (sort == "list") return Static{array(x[0]).isList};
  if (sort == "float literal") return Static{isFloatLiteral(x[0])};
  if (sort == "flat") return Static{arrayDepth(type) == 0};
  if (sort == "integral") return Static{isIntegral(type)};
  if (sort == "number") return Static{type.isNumber()};
  if (sort == "float") return Static{type.kind == Type::Kind::Scalar && isFloat(type.scalar)};
  if (sort == "unsigned") return Static{type.kind == Type::Kind::Scalar && isUnsigned(type.scalar)};
  if (const Time time = timeNamed(sort); time != Time::None) return Static{type.time == time};
  return Static{type.is(scalarNamed(sort).value())};
}

/// `__is_deeper(a, b)`: whether `a` starts with more levels of arrays.
Value isDeeper(Context& /*cx*/, const Values& x) {
  const Type outer[] = {x[0].type(), x[1].type()};
  const Type* a = &outer[0];
  const Type* b = &outer[1];
  for (; a->isArray() && b->isArray(); b = &b->item()) a = &a->item();
  return Static{a->isArray()};
}

/// `__type(x)`: the name of its type, as a function. That of a time is its plain integer.
Value typeOf(Context& /*cx*/, const Values& x) {
  Type type = settled(x[0].type());
  type.time = Time::None;
  return share({.body = std::move(type)});
}

/// `__sample(xs)`: a value with the type of its items, for questions about that type.
Value sample(Context& cx, const Values& x) { return zeroOf(cx, settled(array(x[0]).type.item())); }

/// `__bytes(x)`: the size of a value that holds no array, as a literal.
Value bytes(Context& /*cx*/, const Values& x) {
  int64_t total = 0;
  for (const ir::Type leaf : scalarLeaves(settled(x[0].type()))) total += bytesOf(leaf.scalar);
  return Literal::ofInteger(total);
}

/// `__known(condition)`: whether it is already certain to be true.
Value known(Context& cx, const Values& x) { return Static{requireBool(cx, x[0]) == cx.builder.boolean(true)}; }

/// `__meet(a, b, ...)` and `__meet_numbers(a, b, ...)`: a tuple of them in their common type.
template <Bools bools>
Value meetAll(Context& cx, const Values& x) {
  return Fields{meet(cx, x, bools)};
}

/// `__compute(op, operands...)`: the IR operation of that name, with the language's rules for its operands.
Value computeNamed(Context& cx, const Values& x) {
  return arithmetic(cx, ir::opNamed(text(x[0])).value(), after(x, 1));
}

/// `__each(f, operands...)`: `f` of numbers, item by item and field by field.
Value each(Context& cx, const Values& x) {
  return eachScalar(cx, after(x, 1), [&](const Values& scalars) { return call(cx, x[0], scalars); });
}

/// `__each_field(f, operands...)`: a tuple or record like the first, of `f` of each field. All have as many fields.
Value eachField(Context& cx, const Values& x) {
  Fields result = x[1].get<Fields>();
  for (auto [i, field] : llvm::enumerate(result.values)) {
    Values arguments;
    for (const Value& operand : after(x, 1)) arguments.push_back(operand.get<Fields>().values[i]);
    field = call(cx, x[0], arguments);
  }
  return result;
}

/// `__less(a, b)` and its kin compare whole values in key order, unless a third argument is statically false.
template <auto comparison>
Value compare(Context& cx, const Values& x) {
  const bool byKey = x.size() == 2 || x[2].get<Static>().holds;
  return cx.typed(comparison(cx, byKey ? Order::Key : Order::Ieee, x[0], x[1]));
}

template <ir::Op op>
Value pickExtreme(Context& cx, const Values& x) {
  return extreme(cx, op, x[0], x[1]);
}

/// `__check(condition, message, values...)`.
Value check(Context& cx, const Values& x) {
  cx.check(requireBool(cx, x[0]), text(x[1]), flatten(settle(cx, Fields{after(x, 2)})));
  return {};
}

/// `__assert(condition, message)`, with the script's own text.
Value assertion(Context& cx, const Values& x) {
  const auto* message = x[1].as<Array>();
  if (!message || !message->spelling) cx.fail(kWrongKind, "a message in double quotes", x[1].type());
  const ir::Value condition = requireBool(cx, x[0]);
  const auto unnamed = cx.at(cx.place.range);
  cx.check(condition, "assertion failed: " + *message->spelling);
  return {};
}

/// `__view(n, f)`: the items `f(0)` to `f(n - 1)`.
Value view(Context& cx, const Values& x) {
  return makeView(cx, position(cx, x[0]), [&](ir::Value i) { return call(cx, x[1], {cx.typed(i)}); });
}

/// `__materialize(xs)`.
Value materialize(Context& cx, const Values& x) {
  Array items = array(settle(cx, x[0]));
  items.type.text = false;
  return load(cx, items.type, store(cx, items, shapeOf(cx, items), /*pinned=*/true));
}

/// `__store(xs)`: the items, which hold no array, in memory. Unlike `__materialize`, it copies nothing that is there.
Value storeItems(Context& cx, const Values& x) {
  const Value items = settle(cx, x[0]);
  return load(cx, Type::arrayOf(array(items).type.item()), store(cx, items));
}

/// Of the arguments `xs`, `op` and perhaps `init`, which come last.
Combiner combinerFrom(Context& cx, const Values& x, size_t first) {
  return {cx, array(x[first]), x[first + 1], x.size() > first + 2 ? std::optional(x[first + 2]) : std::nullopt};
}

/// `__reduce(xs, op)` and the scans, with `init` as an optional last argument.
template <Yield yield>
Value sweepWith(Context& cx, const Values& x) {
  return sweep(cx, combinerFrom(cx, x, 0), yield);
}

/// `__scan_runs(heads, xs, op)` and its exclusive form, likewise.
template <Yield yield>
Value scanRunsWith(Context& cx, const Values& x) {
  return scanRuns(cx, combinerFrom(cx, x, 1), array(x[0]), yield);
}

/// `__reduce_exact(xs, op, identity)` and `__reduce_commutative(xs, op, identity)`.
template <ir::Algebra algebra>
Value reduceWith(Context& cx, const Values& x) {
  return reduceMonoid(cx, array(x[0]), x[1], x[2], algebra);
}

template <Yield yield>
Value foldWith(Context& cx, const Values& x) {
  return fold(cx, array(x[0]), x[1], x[2], yield);
}

/// `__accumulate(count, targets, xs, op, init)` and `__accumulate_atomically`.
template <auto way>
Value accumulateWith(Context& cx, const Values& x) {
  return way(cx, combinerFrom(cx, x, 2), array(x[1]), position(cx, x[0]));
}

/// `__max_slots(xs, op, init)`, as a literal.
Value maxSlotsWith(Context& cx, const Values& x) { return Literal::ofInteger(maxSlots(cx, combinerFrom(cx, x, 0))); }

/// `__filter_at_most(xs, keep, room)`.
Value filterWithRoom(Context& cx, const Values& x) { return filterAtMost(cx, array(x[0]), x[1], position(cx, x[2])); }

/// `__sort(xs, word)` and `__sort_with(xs, less)`. A third argument is the message for a comparator that is broken.
template <ir::Sort::By by>
Value sortBy(Context& cx, const Values& x) {
  const auto site = x.size() > 2 ? std::optional(cx.site(text(x[2]))) : std::nullopt;
  return sort(cx, array(settle(cx, x[0])), x[1], by, site);
}

/// `__merge(a, b, length, less)`: the merged items, and whether `a` or `b` was out of order.
Value mergeWith(Context& cx, const Values& x) { return merge(cx, array(x[0]), array(x[1]), position(cx, x[2]), x[3]); }

/// `__fold_fields(state, x, f)`: `f(state, field)` for each field of a tuple or a record in turn.
Value foldFields(Context& cx, const Values& x) {
  Value state = x[0];
  for (const Value& field : x[1].get<Fields>().values) state = call(cx, x[2], {state, field});
  return state;
}

/// `__bounded(f)`: `f()`, whose outermost loops end after a few rounds, whatever they are given.
Value bounded(Context& cx, const Values& x) {
  const llvm::SaveAndRestore vouched(cx.boundsLoops, true);
  return call(cx, x[0], {});
}

/// `__div_mod(a, b)`: the quotient and the remainder of positions, unspecified for a divisor of zero.
Value divMod(Context& cx, const Values& x) {
  const ir::Values operands{position(cx, x[0]), position(cx, x[1])};
  const auto result = [&](ir::Op op) { return cx.typed(cx.builder.compute(op, operands)); };
  return Fields{{result(ir::Op::FloorDiv), result(ir::Op::Mod)}};
}

constexpr bool kVariadic = true;

constexpr Intrinsic kIntrinsics[] = {
    // Types.
    {"__is", 2, is},
    {"__is_deeper", 2, isDeeper},
    {"__is_operator", 2, isOperator},
    {"__type", 1, typeOf},
    {"__sample", 1, sample},
    {"__bytes", 1, bytes},
    {"__known", 1, known},
    {"__fields", 1, [](Context& /*cx*/, const Values& x) -> Value { return Fields{x[0].get<Fields>().values}; }},
    {"__fold_fields", 3, foldFields},
    {"__meet", 2, meetAll<Bools::Apart>, kVariadic},
    {"__meet_numbers", 2, meetAll<Bools::AsNumbers>, kVariadic},
    {"__like", 2, [](Context& cx, const Values& x) { return convert(cx, x[0], x[1].type()); }},
    // Single values.
    {"__compute", 2, computeNamed, kVariadic},
    {"__bit_cast", 2, [](Context& cx, const Values& x) { return bitCast(cx, x[0], x[1]); }},
    {"__each", 2, each, kVariadic},
    {"__each_field", 2, eachField, kVariadic},
    {"__equal", 2, compare<isEqual>, kVariadic},
    {"__less", 2, compare<isLess>, kVariadic},
    {"__less_or_equal", 2, compare<isLessOrEqual>, kVariadic},
    {"__min", 2, pickExtreme<ir::Op::Min>},
    {"__max", 2, pickExtreme<ir::Op::Max>},
    {"__where", 3, [](Context& cx, const Values& x) { return where(cx, x[0], x[1], x[2]); }},
    {"__select", 3, [](Context& cx, const Values& x) { return choose(cx, requireBool(cx, x[0]), x[1], x[2]); }},
    {"__bounded", 1, bounded},
    {"__check", 2, check, kVariadic},
    {"__assert", 2, assertion},
    // Views. Scripts call `zip` directly, because a `fn` has a fixed number of parameters.
    {"__len", 1, [](Context& cx, const Values& x) { return cx.typed(array(x[0]).length); }},
    {"__width", 1, [](Context& cx, const Values& x) { return cx.typed(widthOf(cx, array(x[0]))); }},
    {"__at", 2, [](Context& cx, const Values& x) { return itemAt(cx, array(x[0]), position(cx, x[1])); }},
    {"__view", 2, view},
    {"__read_once", 1, [](Context& cx, const Values& x) -> Value { return readOnce(cx, array(settle(cx, x[0]))); }},
    {"__flatten", 1, [](Context& cx, const Values& x) { return flattenRows(cx, array(settle(cx, x[0]))); }},
    {"__unzip", 1, [](Context& cx, const Values& x) { return unzip(cx, array(x[0])); }},
    {"zip", 2, zip, kVariadic},
    // Storage.
    {"__materialize", 1, materialize},
    {"__store", 1, storeItems},
    {"__in_map", 0,
     [](Context& cx, const Values& /*x*/) -> Value { return Static{cx.place.nesting != Nesting::TopLevel}; }},
    {"__once", 2, [](Context& cx, const Values& x) { return computeOnce(cx, array(x[0]), x[1]); }},
    // Running values.
    {"__running_shape", 1, runningShape, kVariadic},
    {"__to_fields", 2, toFields},
    {"__from_fields", 2, fromFields},
    // Passes.
    {"__reduce", 2, sweepWith<Yield::Total>, kVariadic},
    {"__scan", 2, sweepWith<Yield::Inclusive>, kVariadic},
    {"__exclusive_scan", 3, sweepWith<Yield::Exclusive>},
    {"__scan_runs", 3, scanRunsWith<Yield::Inclusive>, kVariadic},
    {"__exclusive_scan_runs", 4, scanRunsWith<Yield::Exclusive>},
    {"__reduce_exact", 3, reduceWith<ir::Algebra::Exact>},
    {"__reduce_commutative", 3, reduceWith<ir::Algebra::Commutative>},
    {"__fold", 3, foldWith<Yield::Total>},
    {"__fold_scan", 3, foldWith<Yield::Inclusive>},
    {"__filter", 2, [](Context& cx, const Values& x) { return filter(cx, array(x[0]), x[1]); }},
    // Slots.
    {"__accumulate", 5, accumulateWith<accumulate>},
    {"__accumulate_atomically", 5, accumulateWith<accumulateAtomically>},
    {"__has_atomics", 3,
     [](Context& cx, const Values& x) -> Value { return Static{hasAtomics(cx, combinerFrom(cx, x, 0))}; }},
    {"__max_slots", 3, maxSlotsWith},
    {"__scatter", 3, [](Context& cx, const Values& x) { return scatter(cx, array(x[0]), array(x[1]), array(x[2])); }},
    {"__filter_at_most", 3, filterWithRoom},
    {"__claim", 5, claim, kVariadic},
    {"__prefer", 1,
     [](Context& cx, const Values& x) -> Value {
       return cx.typed(cx.builder.emit(ir::Prefer{x[0].get<Typed>().value})[0]);
     }},
    {"__may_claim", 0,
     [](Context& cx, const Values& /*x*/) -> Value { return Static{cx.keyTables.size() < tuning::kMostKeyTables}; }},
    // Sorts.
    {"__bits", 1, [](Context& cx, const Values& x) { return bitsOf(cx, x[0].get<Typed>()); }},
    {"__pack", 1, [](Context& cx, const Values& x) { return packWords(cx, x[0]); }},
    {"__is_cheap", 2, [](Context& cx, const Values& x) -> Value { return Static{isCheapKey(cx, array(x[0]), x[1])}; }},
    {"__direction_of", 2, [](Context& cx, const Values& x) { return directionOf(cx, array(x[0]), x[1]); }},
    {"__key_compared_by", 2, [](Context& cx, const Values& x) { return keyComparedBy(cx, x[0], x[1]); }},
    {"__sort", 2, sortBy<ir::Sort::By::Key>},
    {"__sort_with", 2, sortBy<ir::Sort::By::Comparison>, kVariadic},
    {"__merge", 4, mergeWith},
    {"__group_by", 3, groupBy},
    {"__where_coded", 3, whereCoded},
    // Large arrays.
    {"__slice", 3, slice},
    {"__summary", 3, [](Context& cx, const Values& x) { return summary(cx, x, /*isLeading=*/false); }},
    {"__leading_summary", 3, [](Context& cx, const Values& x) { return summary(cx, x, /*isLeading=*/true); }},
    {"__carry", 2, carry},
    // The tests of `--debug`.
    {"__tested", 2, withTest},
    {"__is_associative", 1, isKnownAssociative},
    {"__div_mod", 2, divMod},
    {"__differ", 2, differ},
    {"__refute", 2, refute, kVariadic},
};

}  // namespace

const Intrinsic* findIntrinsic(std::string_view name) {
  const auto* found = std::ranges::find(kIntrinsics, name, &Intrinsic::name);
  return found == std::end(kIntrinsics) ? nullptr : found;
}

}  // namespace pipec::checker
