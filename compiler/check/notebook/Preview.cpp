#include "compiler/check/notebook/Preview.h"

#include <array>

#include "compiler/check/eval/Arrays.h"
#include "compiler/check/eval/Convert.h"

namespace pipec::checker {
namespace {

using ir::Op;

struct Limits {
  int64_t whole;  ///< The most items that are shown without a gap.
  int64_t atEachEnd;
};

/// By how many arrays enclose the one in question.
constexpr std::array kLimits = {Limits{20, 5}, Limits{8, 3}};
constexpr int64_t kDeepItems = 2;
constexpr int64_t kTextBytes = 2000;
constexpr int64_t kPackedWords = 5;
constexpr int64_t kWordBytes = 8;

Value previewAt(Context& cx, const Value& value, size_t depth);

Array startOfText(Context& cx, const Array& text) {
  const ir::Value shown = cx.builder.compute(Op::Min, {text.length, cx.builder.integer(kTextBytes)});
  return makeView(cx, shown, [&](ir::Value i) { return itemAt(cx, text, i); });
}

/// Moves each byte up by one, and puts a new one first.
ir::Values pushByte(Context& cx, std::span<const ir::Value> words, ir::Value byte) {
  ir::Builder& b = cx.builder;
  ir::Values pushed;
  ir::Value carry = b.cast(Scalar::U64, byte);
  for (const ir::Value word : words) {
    pushed.push_back(b.compute(Op::Or, {b.compute(Op::Shl, {word, b.integer(8)}), carry}));
    carry = b.compute(Op::Shr, {word, b.integer(8 * (kWordBytes - 1))});
  }
  return pushed;
}

Fields packedStartOfText(Context& cx, const Array& text) {
  ir::Builder& b = cx.builder;
  const ir::Value shown = b.compute(Op::Min, {text.length, b.integer(kPackedWords * kWordBytes)});
  const ir::Values initial = ir::join({shown}, ir::Values(kPackedWords, cx.module.zero({Scalar::U64})));
  const auto pushEarlier = [&](const ir::Values& state) {
    const ir::Value position = b.compute(Op::Sub, {state[0], b.integer(1)});
    return ir::join({b.compute(Op::Lt, {b.integer(0), position}), position},
                    pushByte(cx, std::span(state).subspan(1), b.at(text.columns[0], position)));
  };
  const ir::Values last = b.branch(
      b.compute(Op::Lt, {b.integer(0), shown}),
      [&] { return b.emit(ir::Loop{initial, b.region(cx.module.typesOf(initial), pushEarlier)}); },
      [&] { return initial; });
  Fields words;
  for (const ir::Value word : std::span(last).subspan(1)) words.values.push_back(cx.typed(word));
  return words;
}

Array bothEnds(Context& cx, const Array& array, size_t depth) {
  ir::Builder& b = cx.builder;
  const Limits& limits = kLimits[depth];
  const ir::Value isShort = b.compute(Op::Le, {array.length, b.integer(limits.whole)});
  const ir::Value shown =
      b.compute(Op::Min, {array.length, b.select(isShort, b.integer(limits.whole), b.integer(2 * limits.atEachEnd))});
  const ir::Value gap = b.compute(Op::Sub, {array.length, shown});
  return makeView(cx, shown, [&](ir::Value i) {
    const ir::Value isEarly = b.compute(Op::Lt, {i, b.integer(limits.atEachEnd)});
    return previewAt(cx, itemAt(cx, array, b.select(isEarly, i, b.compute(Op::Add, {i, gap}))), depth + 1);
  });
}

Value itemOrZero(Context& cx, const Array& array, ir::Value position, size_t depth) {
  ir::Builder& b = cx.builder;
  Type type;
  ir::Region present = b.region([&] {
    const Value item = previewAt(cx, itemAt(cx, array, position), depth + 1);
    type = item.type();
    return flatten(item);
  });
  ir::Region absent = b.region([&] { return flatten(zeroOf(cx, type)); });
  const ir::Value exists = b.compute(Op::Lt, {position, array.length});
  return unflatten(type, b.emit(ir::If{exists, std::move(present), std::move(absent)}));
}

Value itemsToShow(Context& cx, const Array& array, size_t depth) {
  if (array.type.text) return depth == 0 ? Value(startOfText(cx, array)) : packedStartOfText(cx, array);
  if (depth < kLimits.size()) return bothEnds(cx, array, depth);
  Fields first;
  for (int64_t i = 0; i < kDeepItems; ++i) {
    first.values.push_back(itemOrZero(cx, array, cx.builder.integer(i), depth));
  }
  return first;
}

Value previewAt(Context& cx, const Value& value, size_t depth) {
  if (const auto* array = value.as<Array>()) {
    return Fields{{cx.typed(array->length), itemsToShow(cx, *array, depth)},
                  {std::string(kPreviewLength), std::string(array->type.text ? kPreviewText : kPreviewItems)}};
  }
  if (!value.as<Fields>()) return value;
  Fields fields = value.get<Fields>();
  for (Value& field : fields.values) field = previewAt(cx, field, depth);
  return fields;
}

}  // namespace

Value preview(Context& cx, const Value& value) { return previewAt(cx, settle(cx, value), 0); }

}  // namespace pipec::checker
