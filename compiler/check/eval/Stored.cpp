#include "compiler/check/eval/Stored.h"

#include "compiler/check/eval/Arrays.h"
#include "compiler/check/eval/Call.h"

namespace pipec::checker {
namespace {

using ir::Op;
using Leaves = std::span<const ir::Value>;

void append(ir::Values& leaves, const ir::Values& more) { leaves.insert(leaves.end(), more.begin(), more.end()); }

ir::Values storeItems(Context& cx, const Array& array, bool pinned) {
  const Type& item = array.type.item();
  if (arrayDepth(item) == 0) return cx.builder.materialize(array.columns, array.length, pinned);
  if (item.isArray()) {
    const Values parts = callLibrary(cx, "_offsets_and_items", {array}).get<Fields>().values;
    const ir::Values offsets = storeItems(cx, parts[0].get<Array>(), pinned);
    return ir::join(offsets, storeItems(cx, parts[1].get<Array>(), pinned));
  }
  ir::Values leaves;
  const Value fields = unzip(cx, array);
  for (const Value& field : fields.get<Fields>().values) append(leaves, storeItems(cx, field.get<Array>(), pinned));
  return leaves;
}

/// The item at a position of stored columns.
Value loadItem(Context& cx, const Type& type, Leaves buffers, ir::Value position) {
  ir::Builder& b = cx.builder;
  if (type.kind == Type::Kind::Scalar) return cx.typed(b.at(buffers[0], position));
  if (type.isArray()) {
    const ir::Value start = b.at(buffers[0], position);
    const ir::Value end = b.at(buffers[0], b.compute(Op::Add, {position, b.integer(1)}));
    Array row = makeView(cx, b.compute(Op::Sub, {end, start}), [&](ir::Value i) {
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

void markLengths(const Type& type, std::vector<bool>& isLength) {
  if (type.hasFields()) {
    for (const Type& part : type.parts) markLengths(part, isLength);
    return;
  }
  isLength.push_back(type.isArray());
  isLength.insert(isLength.end(), leafCount(type) - 1, false);
}

}  // namespace

ir::Values store(Context& cx, const Value& value, bool pinned) {
  if (const auto* array = value.as<Array>()) return ir::join({array->length}, storeItems(cx, *array, pinned));
  if (!value.as<Fields>()) return flatten(value);
  ir::Values leaves;
  for (const Value& field : value.get<Fields>().values) append(leaves, store(cx, field, pinned));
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

ir::Values inputLeaves(Context& cx, uint32_t input, const Type& type) {
  std::vector<bool> isLength;
  markLengths(type, isLength);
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
