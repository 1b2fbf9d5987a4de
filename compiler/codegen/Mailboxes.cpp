#include "compiler/codegen/Mailboxes.h"

#include <algorithm>

namespace pipec::codegen {

namespace {

constexpr int kTagBits = 16;

bool isFlag(Value field) { return field.type == Scalar::Bool; }

/// The field that rides beside the tags, if any. It spares a word, and with that often a sector.
std::optional<size_t> riderOf(const Values& state) {
  const auto flag = std::ranges::find_if(state, isFlag);
  return flag != state.end() && state.size() > 1 ? std::optional(flag - state.begin()) : std::nullopt;
}

Values withoutRider(Values state) {
  if (const auto rider = riderOf(state)) state.erase(state.begin() + static_cast<std::ptrdiff_t>(*rider));
  return state;
}

}  // namespace

int64_t Mailboxes::wordsFor(const Values& like) { return halfWordsOf(withoutRider(like)); }

void Mailboxes::post(Value box, Operand tag, const Values& state) const {
  Value high = tag.like(words_.k->u32(0));
  if (const auto rider = riderOf(state)) high = high | (state[*rider].to(Scalar::U32) << kTagBits);
  Pointer word = words_ + (box * stride_);
  for (const Value half : toHalfWords(withoutRider(state))) {
    words_.k->store(word, toWord(half) | (toWord(high) << 32), Access::Shared);
    word = word + 1;
  }
}

Mailboxes::Letter Mailboxes::peek(Value box) const {
  Emitter& k = *words_.k;
  const Pointer first = words_ + (box * stride_);
  Values halves, highs;
  for (int i = 0; i < wordsFor(like_); ++i) {
    const Value word = k.load(first + i, Access::Shared);
    halves.push_back(word.to(Scalar::U32));
    highs.push_back((word >> 32).to(Scalar::U32));
  }
  Value whole = k.boolean(true);
  for (const Value high : highs) whole = whole & (high == highs[0]);
  Letter letter{select(whole, highs[0], kEmpty), fromHalfWords(withoutRider(like_), halves)};
  if (const auto rider = riderOf(like_)) {
    letter.state.insert(letter.state.begin() + static_cast<std::ptrdiff_t>(*rider), (highs[0] >> kTagBits) != 0);
    letter.tag = letter.tag & ((1 << kTagBits) - 1);
  }
  return letter;
}

void Partials::put(Value share, int64_t firstField, const Values& state) const {
  for (const Value field : state) words_.k->store(words_ + ((share * stride_) + firstField++), toWord(field));
}

Values Partials::get(Value share, int64_t firstField, const Values& like) const {
  Values state;
  for (const Value field : like) {
    state.push_back(fromWord(field.type, words_.k->load(words_ + ((share * stride_) + firstField++), Access::Shared)));
  }
  return state;
}

Value arrive(Emitter& k, Pointer counter, Value expected) {
  // A fence takes much of the time of a kernel that is so small.
  const Var last(expected == 1);
  k.when(!last.get(), [&] {
    k.fence();
    last.set(k.atomic(ir::Op::Add, counter, k.constant(Scalar::U64, 1)).as(Scalar::I64) == expected - 1);
    k.when(last.get(), [&] {
      k.fence();
      k.store(counter, k.constant(Scalar::U64, 0));
    });
  });
  return last.get();
}

}  // namespace pipec::codegen
