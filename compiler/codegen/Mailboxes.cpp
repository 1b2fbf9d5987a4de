#include "compiler/codegen/Mailboxes.h"

namespace pipec::codegen {

void Mailboxes::post(Value box, uint32_t tag, const Values& state) const {
  Pointer word = words_ + (box * stride_);
  for (const Value half : toHalfWords(state)) {
    words_.k->store(word, toWord(half) | (int64_t{tag} << 32), Access::Shared);
    word = word + 1;
  }
}

Mailboxes::Letter Mailboxes::peek(Value box) const {
  Emitter& k = *words_.k;
  const Pointer first = words_ + (box * stride_);
  Values halves, tags;
  for (int i = 0; i < halfWordsOf(like_); ++i) {
    const Value word = k.load(first + i, Access::Shared);
    halves.push_back(word.to(Scalar::U32));
    tags.push_back((word >> 32).to(Scalar::U32));
  }
  Value whole = k.boolean(true);
  for (const Value tag : tags) whole = whole & (tag == tags[0]);
  return {select(whole, tags[0], kEmpty), fromHalfWords(like_, halves)};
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
  k.fence();
  const Value earlier = k.atomic(ir::Op::Add, counter, k.constant(Scalar::U64, 1));
  const Value last = earlier.as(Scalar::I64) == expected - 1;
  k.when(last, [&] {
    k.fence();
    k.store(counter, k.constant(Scalar::U64, 0));
  });
  return last;
}

}  // namespace pipec::codegen
