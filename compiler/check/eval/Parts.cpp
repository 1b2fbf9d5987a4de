#include "compiler/check/eval/Parts.h"

#include <algorithm>
#include <cstdint>

#include "compiler/check/eval/Arrays.h"
#include "compiler/check/eval/Call.h"
#include "compiler/check/eval/Compare.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/Shapes.h"
#include "compiler/check/eval/Stored.h"
#include "compiler/check/eval/Variables.h"
#include "compiler/ir/Tuning.h"

namespace pipec::checker {
namespace {

using ir::Op;
using Path = std::span<const Step>;

bool picksOneItem(const Step& step) { return step.field.empty() && !step.index.as<Array>(); }

ir::Value positionIn(Context& cx, const Value& array, const Step& step) {
  const auto blame = cx.at(step.range);
  return callLibrary(cx, "_position_in", {array, step.index}).get<Typed>().value;
}

size_t numberOf(const Fields& fields, std::string_view name) {
  return findField(fields.names, fields.values.size(), name).value();
}

/// In an array, at any depth, `field` has that field of every item.
Value withField(Context& cx, const Value& whole, std::string_view name, const Value& field) {
  if (whole.as<Array>()) {
    const auto inItem = [&](const Values& x) { return withField(cx, x[0], name, x[1]); };
    return eachItem(cx, {whole, field}, [](const Array&) { return true; }, inItem);
  }
  Fields fields = whole.get<Fields>();
  fields.values[numberOf(fields, name)] = field;
  return fields;
}

/// Whether the array is short, and not in memory yet.
bool suitsRegisters(const Context& cx, const Array& array) {
  const Word length = cx.module.constantOf(array.length).value_or(0);
  const std::optional<ir::Values> leaves = recordedLeaves(cx, array);
  const bool isStored = leaves && cx.module.typeOf(leaves->back()).stored;
  return length > 0 && length <= tuning::kShortRow && !isStored;
}

/// A view, in which the item has taken the place of the one at the position.
Value withItem(Context& cx, const Array& array, ir::Value position, const Value& item) {
  const auto itemFor = [&](ir::Value i) {
    return choose(cx, cx.builder.compute(Op::Eq, {i, position}), item, itemAt(cx, array, i));
  };
  if (!suitsRegisters(cx, array)) return makeView(cx, array.length, itemFor);
  // Spelt out, the items do not grow into a chain with a link for each assignment.
  Values items;
  for (int64_t i = 0; i < cx.module.boundsOf(array.length).most; ++i) items.push_back(itemFor(cx.builder.integer(i)));
  return listArray(cx, items);
}

/// An array in memory, and one part of one of its items.
class Cursor {
 public:
  Cursor(Context& cx, const Array& array, ir::Value position)
      : cx_(cx),
        layout_(shapeOf(cx, array)),
        leaves_(storeVariable(cx, array, layout_)),
        position_(position),
        part_(itemAt(cx, loadVariable(cx, layout_, leaves_).get<Array>(), position)) {}

  const Value& part() const { return part_; }

  /// False, and no move, unless the step leads to a single part.
  bool follow(const Step& step) {
    if (const auto* fields = part_.as<Fields>(); fields && !step.field.empty()) {
      const size_t number = numberOf(*fields, step.field);
      for (size_t i = 0; i < number; ++i) leaf_ += leafCount(fields->values[i].type());
      part_ = Value(fields->values[number]);
      return true;
    }
    if (!part_.as<Array>() || !picksOneItem(step)) return false;
    const ir::Value index = positionIn(cx_, part_, step);
    enterRow();
    position_ = cx_.builder.compute(Op::Add, {position_, index});
    part_ = itemAt(cx_, part_.get<Array>(), index);
    return true;
  }

  /// The array with the part replaced, if the new one fits the old one's place.
  std::optional<Value> write(const Value& part) {
    ir::Builder& b = cx_.builder;
    if (arrayDepth(part.type()) == 0) return write(b.integer(1), [&](ir::Value) { return flatten(part); });
    const auto* row = part.as<Array>();
    if (!row || arrayDepth(row->type) > 1 || row->length != part_.get<Array>().length) return std::nullopt;
    // Were the row computed from the array while that is written, all of it would have to be copied.
    const ir::Values items = b.materialize(row->columns, row->length, /*pinned=*/true);
    enterRow();
    return write(row->length, [&](ir::Value i) { return b.at(items, i); });
  }

 private:
  /// Moves to the first item of the row.
  void enterRow() { position_ = locateRow(cx_.builder, leaves_[leaf_++], position_).first; }

  /// How many items the buffers at the cursor hold.
  ir::Value slots() {
    ir::Value count = leaves_[0];
    for (const Level& level : levelsOf(layout_)) {
      if (level.isRow && level.leaf < leaf_ && leaf_ < level.leaf + leafCount(level.array))
        count = locateRow(cx_.builder, leaves_[level.leaf], count).first;
    }
    return count;
  }

  Value write(ir::Value count, const std::function<ir::Values(ir::Value)>& itemFor) {
    ir::Builder& b = cx_.builder;
    const ir::Value room = slots();
    const ir::Values written = b.pass(count, [&](ir::Value i) {
      const ir::Value index = b.compute(Op::Add, {position_, i});
      ir::Values buffers;
      for (const ir::Value field : itemFor(i)) {
        buffers.push_back(
            b.emit(ir::Store{index, field, b.boolean(true), leaves_[leaf_ + buffers.size()], false, room})[0]);
      }
      return buffers;
    });
    std::ranges::copy(written, leaves_.begin() + static_cast<ptrdiff_t>(leaf_));
    return loadVariable(cx_, layout_, leaves_);
  }

  Context& cx_;
  Type layout_;
  ir::Values leaves_;
  size_t leaf_ = 1;  ///< The first of the part's.
  ir::Value position_;
  Value part_;
};

Value withPartOfItem(Context& cx, const Array& array, ir::Value position, Path path, const Value& part) {
  if (!suitsRegisters(cx, array)) {
    Cursor cursor(cx, array, position);
    Path rest = path;
    while (!rest.empty() && cursor.follow(rest[0])) rest = rest.subspan(1);
    if (std::optional<Value> written = cursor.write(withPart(cx, cursor.part(), rest, part))) return *written;
  }
  return withItem(cx, array, position, withPart(cx, itemAt(cx, array, position), path, part));
}

}  // namespace

Value subscript(Context& cx, const Value& array, const Value& index) {
  const auto* literal = index.as<Literal>();
  return callLibrary(cx, literal && literal->real() < 0 ? "_negative_index" : "_index", {array, index});
}

Value partOf(Context& cx, Value whole, Path path) {
  for (const Step& step : path) {
    const auto blame = cx.at(step.range);
    whole = step.field.empty() ? subscript(cx, whole, step.index) : fieldOf(cx, whole, step.field);
  }
  return whole;
}

Value withPart(Context& cx, const Value& whole, Path path, const Value& part) {
  if (path.empty()) return coerce(cx, part, whole.type());
  const Step& step = path[0];
  const Path rest = path.subspan(1);
  const auto inner = [&] { return withPart(cx, partOf(cx, whole, path.first(1)), rest, part); };
  Value result;
  if (!step.field.empty()) {
    result = withField(cx, whole, step.field, inner());
  } else if (picksOneItem(step)) {
    result = withPartOfItem(cx, whole.get<Array>(), positionIn(cx, whole, step), rest, part);
  } else {
    result = callLibrary(cx, "_assign", {whole, step.index, rest.empty() ? part : inner()});
  }
  return coerce(cx, result, whole.type());
}

}  // namespace pipec::checker
