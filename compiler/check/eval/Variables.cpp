#include "compiler/check/eval/Variables.h"

#include <algorithm>

#include "compiler/check/eval/Stored.h"

namespace pipec::checker {
namespace {

void record(Context& cx, const Value& value, std::span<const ir::Value>& leaves) {
  if (const auto* fields = value.as<Fields>()) {
    for (const Value& field : fields->values) record(cx, field, leaves);
    return;
  }
  const ir::Values own = flatten(value);
  if (arrayDepth(value.type()) > 1) cx.storedRows[own] = {leaves.begin(), leaves.begin() + std::ssize(own)};
  leaves = leaves.subspan(own.size());
}

}  // namespace

Value loadVariable(Context& cx, const Type& layout, ir::Values leaves) {
  leaves = withLengthsOf(layout, std::move(leaves));
  Value value = load(cx, withoutLengths(layout), leaves);
  std::span<const ir::Value> unread = leaves;
  if (arrayDepth(layout) > 1) record(cx, value, unread);
  return value;
}

std::optional<ir::Values> recordedLeaves(const Context& cx, const Value& value) {
  if (arrayDepth(value.type()) <= 1) return flatten(value);
  if (value.as<Array>()) {
    const auto found = cx.storedRows.find(flatten(value));
    return found == cx.storedRows.end() ? std::nullopt : std::optional(found->second);
  }
  ir::Values leaves;
  for (const Value& field : value.get<Fields>().values) {
    const std::optional<ir::Values> own = recordedLeaves(cx, field);
    if (!own) return std::nullopt;
    leaves.append(*own);
  }
  return leaves;
}

ir::Values storeVariable(Context& cx, const Value& value, const Type& layout) {
  if (arrayDepth(layout) <= 1) return store(cx, value, layout);
  if (const auto* fields = value.as<Fields>()) {
    ir::Values leaves;
    for (const auto [field, type] : llvm::zip_equal(fields->values, layout.parts))
      leaves.append(storeVariable(cx, field, type));
    return leaves;
  }
  const std::optional<ir::Values> leaves = recordedLeaves(cx, value);
  Type levels = layout;
  const bool fits =
      leaves && std::ranges::all_of(levelsOf(levels), [&](const Level& level) {
        return !level.isRow || bool(level.array.length) == cx.module.typeOf((*leaves)[level.leaf]).isScalar();
      });
  return fits ? *leaves : store(cx, value, layout);
}

}  // namespace pipec::checker
