#include "compiler/check/eval/Stored.h"

#include "compiler/check/eval/Arrays.h"
#include "compiler/check/eval/Call.h"

namespace pipec::checker {
namespace {

using ir::Op;
using Leaves = std::span<const ir::Value>;

void append(ir::Values& leaves, const ir::Values& more) { leaves.insert(leaves.end(), more.begin(), more.end()); }

/// With no offsets to store, nothing else would stop a walk over countless rows that hold nothing.
void requireFewEmptyRows(Context& cx, ir::Value rows, ir::Value width) {
  constexpr int64_t kMostEmptyRows = int64_t{1} << 32;
  ir::Builder& b = cx.builder;
  const ir::Value areFew = b.compute(Op::Le, {rows, b.integer(kMostEmptyRows)});
  cx.check(b.compute(Op::Or, {b.compute(Op::Lt, {b.integer(0), width}), areFew}),
           "{} empty rows are more than memory could list", {rows});
}

ir::Values storeItems(Context& cx, const Array& array, const Type& item, bool pinned) {
  if (arrayDepth(item) == 0) return cx.builder.materialize(array.columns, array.length, pinned);
  if (item.isArray()) {
    if (item.length && cx.place.nesting == Nesting::TopLevel) requireFewEmptyRows(cx, array.length, item.length);
    const Values parts = callLibrary(cx, "_offsets_and_items", {array}).get<Fields>().values;
    const auto& offsets = parts[0].get<Array>();
    const ir::Values bounds =
        item.length ? ir::Values{item.length} : storeItems(cx, offsets, offsets.type.item(), pinned);
    return ir::join(bounds, storeItems(cx, parts[1].get<Array>(), item.item(), pinned));
  }
  ir::Values leaves;
  const Value fields = unzip(cx, array);
  for (const auto [field, type] : llvm::zip(fields.get<Fields>().values, item.parts)) {
    append(leaves, storeItems(cx, field.get<Array>(), type, pinned));
  }
  return leaves;
}

/// The item at a position of stored columns.
Value loadItem(Context& cx, const Type& type, Leaves buffers, ir::Value position) {
  ir::Builder& b = cx.builder;
  if (type.kind == Type::Kind::Scalar) return Typed{b.at(buffers[0], position), type.scalar, type.time};
  if (type.isArray()) {
    const auto [start, length] = locateRow(b, buffers[0], position);
    Array row = makeView(cx, length, [&](ir::Value i) {
      return loadItem(cx, type.item(), buffers.subspan(1), b.compute(Op::Add, {start, i}));
    });
    row.type = type;
    return row;
  }
  Fields fields{.names = type.names};
  for (const Type& part : type.parts) {
    fields.values.push_back(loadItem(cx, part, buffers, position));
    buffers = buffers.subspan(leafCount(part));
  }
  return fields;
}

/// `dimensions` has the length and the step of each that is left.
Value stridedItem(Context& cx, ir::Value buffer, Leaves dimensions, ir::Value start) {
  ir::Builder& b = cx.builder;
  if (dimensions.empty()) return cx.typed(b.at(buffer, start));
  return makeView(cx, dimensions[0], [&](ir::Value i) {
    return stridedItem(cx, buffer, dimensions.subspan(2),
                       b.compute(Op::Add, {start, b.compute(Op::Mul, {i, dimensions[1]})}));
  });
}

}  // namespace

std::pair<ir::Value, ir::Value> locateRow(ir::Builder& b, ir::Value bounds, ir::Value position) {
  if (b.module().typeOf(bounds).isScalar()) return {b.compute(Op::Mul, {position, bounds}), bounds};
  const ir::Value start = b.at(bounds, position);
  const ir::Value end = b.at(bounds, b.compute(Op::Add, {position, b.integer(1)}));
  return {start, b.compute(Op::Sub, {end, start})};
}

ir::Values store(Context& cx, const Value& value, bool pinned) {
  return value.as<Array>() || value.as<Fields>() ? store(cx, value, value.type(), pinned) : flatten(value);
}

ir::Values store(Context& cx, const Value& value, const Type& layout, bool pinned) {
  if (const auto* array = value.as<Array>()) {
    return ir::join({array->length}, storeItems(cx, *array, layout.item(), pinned));
  }
  if (!value.as<Fields>()) return flatten(value);
  ir::Values leaves;
  for (const auto [field, type] : llvm::zip(value.get<Fields>().values, layout.parts)) {
    append(leaves, store(cx, field, type, pinned));
  }
  return leaves;
}

Value load(Context& cx, const Type& type, Leaves leaves) {
  if (arrayDepth(type) <= 1) return unflatten(type, leaves);
  if (type.isArray()) {
    return makeView(cx, leaves[0], [&](ir::Value i) { return loadItem(cx, type.item(), leaves.subspan(1), i); });
  }
  Fields fields{.names = type.names};
  for (const Type& part : type.parts) {
    fields.values.push_back(load(cx, part, leaves));
    leaves = leaves.subspan(leafCount(part));
  }
  return fields;
}

ir::Values withLengthsOf(Type layout, ir::Values leaves) {
  for (const Level& level : levelsOf(layout)) {
    if (level.array.length) leaves[level.leaf] = level.array.length;
  }
  return leaves;
}

Value loadShaped(Context& cx, const Type& layout, ir::Values leaves) {
  return load(cx, withoutLengths(layout), withLengthsOf(layout, std::move(leaves)));
}

Type stridedLayoutOf(const Type& array) {
  const Type* item = &array;
  while (item->isArray()) item = &item->item();
  Type layout{.kind = Type::Kind::Tuple, .parts = std::vector(1 + 2 * arrayDepth(array), Type::of(Scalar::I64))};
  layout.parts[0] = Type::arrayOf(*item);
  return layout;
}

Value loadStrided(Context& cx, Leaves leaves, size_t unit) {
  ir::Builder& b = cx.builder;
  ir::Values dimensions;
  // The bounds are for the optimiser.
  for (const ir::Value word : leaves.subspan(2)) {
    dimensions.push_back(
        b.compute(Op::Min, {b.compute(Op::Max, {word, b.integer(0)}), b.integer(ir::kMostStoredItems)}));
  }
  dimensions[2 * unit + 1] = b.integer(1);
  return stridedItem(cx, leaves[1], dimensions, b.integer(0));
}

ir::Values inputLeaves(Context& cx, uint32_t input, const Type& layout) {
  Type type = layout;
  std::vector<bool> isLength(leafCount(type));
  for (const Level& level : levelsOf(type)) isLength[level.leaf] = !level.isRow || level.array.hasLength();
  ir::Values leaves;
  for (const rt::Leaf leaf : rt::leavesOf(toRuntime(type))) {
    const auto index = static_cast<uint32_t>(leaves.size());
    const ir::Type leafType = leaf.column ? ir::Type::buffer(leaf.scalar) : ir::Type{leaf.scalar};
    const auto longest = isLength[index] ? std::optional(ir::kMostStoredItems) : std::nullopt;
    leaves.push_back(cx.builder.emit(ir::Input{input, index, leafType, longest})[0]);
  }
  return leaves;
}

}  // namespace pipec::checker
