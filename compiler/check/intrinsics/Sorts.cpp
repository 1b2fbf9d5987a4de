#include "compiler/check/intrinsics/Sorts.h"

#include "compiler/check/eval/Call.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/ir/Rewriter.h"
#include "compiler/ir/Tuning.h"

namespace pipec::checker {
namespace {

using ir::Op;

constexpr int kWordBits = 64;

int widthOf(Scalar type) { return type == Scalar::Bool ? 1 : 8 * bytesOf(type); }

Scalar unsignedFor(int bits) {
  if (bits <= 8) return Scalar::U8;
  if (bits <= 16) return Scalar::U16;
  return bits <= 32 ? Scalar::U32 : Scalar::U64;
}

/// Takes as many fields from the front as fit one word.
ir::Value takeWord(Context& cx, std::span<const ir::Value>& fields) {
  ir::Builder& b = cx.builder;
  const auto width = [&](size_t i) { return widthOf(cx.module.scalarOf(fields[i])); };
  size_t count = 0;
  int bits = 0;
  while (count < fields.size() && bits + width(count) <= kWordBits) bits += width(count++);

  const Scalar type = unsignedFor(bits);
  ir::Value word = b.cast(type, fields[0]);
  for (size_t i = 1; i < count; ++i) {
    const ir::Value shifted = b.compute(Op::Shl, {word, b.integer(width(i))});
    word = b.compute(Op::Or, {shifted, b.cast(type, fields[i])});
  }
  fields = fields.subspan(count);
  return word;
}

/// A region that calls the function with that many items.
ir::Region regionOver(Context& cx, const Type& item, size_t count, const Value& function) {
  const auto nested = cx.inside(Construct::Callback);
  const Type arguments{.kind = Type::Kind::Tuple, .parts = std::vector(count, item)};
  return cx.builder.region(scalarLeaves(arguments), [&](const ir::Values& params) {
    const Value items = unflatten(arguments, params);
    return flatten(settle(cx, call(cx, function, items.get<Fields>().values)));
  });
}

/// A comparator that is `key(a) < key(b)`, or the reverse.
struct KeyOrder {
  ir::Region key;
  bool descends;
};

/// The builder gives equal expressions one name, which shows what each side of the comparison depends on.
std::optional<KeyOrder> keyOrderOf(Context& cx, const Type& item, const Value& less) {
  ir::Builder& b = cx.builder;
  ir::Region sides = regionOver(cx, item, 2, less);
  const ir::Values* operands = cx.module.operandsOf(sides.results[0], Op::Lt);
  if (!operands || !ir::effectsOf(sides.body).speculatable()) return std::nullopt;
  sides.results = *operands;
  std::optional<bool> descends;
  const Type three{.kind = Type::Kind::Tuple, .parts = std::vector(3, item)};
  b.region(scalarLeaves(three), [&](const ir::Values& params) {
    const Values items = unflatten(three, params).get<Fields>().values;
    const auto compare = [&](size_t i, size_t j) {
      return apply(b, sides, ir::join(flatten(items[i]), flatten(items[j])));
    };
    const ir::Values forth = compare(0, 1), back = compare(1, 0), other = compare(0, 2);
    const bool mirrors = forth[0] == back[1] && forth[1] == back[0];
    if (mirrors && (forth[0] == other[0] || forth[1] == other[1])) descends = forth[0] != other[0];
    return ir::Values{};
  });
  if (!descends) return std::nullopt;
  sides.results = {sides.results[0]};
  return KeyOrder{std::move(sides), *descends};
}

}  // namespace

Value directionOf(Context& cx, const Array& items, const Value& less) {
  const std::optional<KeyOrder> order = keyOrderOf(cx, settled(items.type.item()), less);
  return Literal::ofInteger(!order ? 0 : order->descends ? -1 : 1);
}

Value keyComparedBy(Context& cx, const Value& less, const Value& item) {
  const ir::Values leaves = flatten(settle(cx, item));
  const KeyOrder order = keyOrderOf(cx, settled(item.type()), less).value();
  return cx.typed(apply(cx.builder, order.key, ir::join(leaves, leaves))[0]);
}

Value bitsOf(Context& cx, const Typed& number) {
  const Scalar type = unsignedFor(widthOf(number.type));
  return cx.typed(isFloat(number.type) ? cx.builder.bitcast(type, number.value) : cx.builder.cast(type, number.value));
}

Value packWords(Context& cx, const Value& fields) {
  const ir::Values leaves = flatten(fields);
  std::span<const ir::Value> rest = leaves;
  Value words = cx.typed(takeWord(cx, rest));
  while (!rest.empty()) words = Fields{{words, cx.typed(takeWord(cx, rest))}};
  return words;
}

bool isCheapKey(Context& cx, const Array& items, const Value& key) {
  const ir::Block code = regionOver(cx, settled(items.type.item()), 1, key).body;
  const ir::Effects effects = ir::effectsOf(code);
  return effects.speculatable() && !effects.loads && ir::costOf(code) <= tuning::kMaxKeyCost;
}

Value sort(Context& cx, const Array& items, const Value& order, ir::Sort::By by, std::optional<uint32_t> site) {
  const Type& item = items.type.item();
  ir::Values buffers = cx.builder.materialize(items.columns, items.length);
  ir::Region region = regionOver(cx, item, by == ir::Sort::By::Key ? 1 : 2, order);
  return Array{Type::arrayOf(item), items.length,
               cx.builder.emit(ir::Sort{by, items.length, std::move(buffers), std::move(region), std::nullopt, site})};
}

Value merge(Context& cx, const Array& first, const Array& second, ir::Value length, const Value& less) {
  ir::Sort sort{ir::Sort::By::Comparison, length, cx.builder.materialize(first.columns, first.length)};
  sort.rest = {first.length, cx.builder.materialize(second.columns, second.length)};
  sort.order = regionOver(cx, first.type.item(), 2, less);
  ir::Values columns = cx.builder.emit(std::move(sort));
  const ir::Value disorder =
      cx.builder.cast(Scalar::Bool, cx.builder.at(columns.pop_back_val(), cx.builder.integer(0)));
  return Fields{{Array{Type::arrayOf(first.type.item()), length, columns}, cx.typed(disorder)}};
}

}  // namespace pipec::checker
