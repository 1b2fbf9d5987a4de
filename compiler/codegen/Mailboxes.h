// How blocks hand each other states through global memory.
#pragma once

#include "compiler/codegen/Emitter.h"

namespace pipec::codegen {

/// One box for each tile, in zeroed memory. Every 64-bit word holds 32 bits of a state beside a tag, so relaxed
/// accesses are enough for a state of any size: a reader has a whole one when all its tags agree.
class Mailboxes {
 public:
  static constexpr uint32_t kEmpty = 0;

  struct Letter {
    Value tag;  ///< A `u32`; `kEmpty` if the state is missing or half written.
    Values state;
  };

  /// Box n starts `n * stride` words after `words`. `like` gives the state's types.
  Mailboxes(Pointer words, int64_t stride, Values like) : words_(words), stride_(stride), like_(std::move(like)) {}

  static int64_t wordsFor(const Values& like);

  /// A box may be written again, but only with another tag.
  void post(Value box, Operand tag, const Values& state) const;
  Letter peek(Value box) const;

 private:
  Pointer words_;
  int64_t stride_;
  Values like_;
};

/// The totals of a pass's `Combine`s, on their way to the block that finishes last. One word holds one field.
class Partials {
 public:
  /// Share n starts `n * stride` words after `words`.
  Partials(Pointer words, int64_t stride) : words_(words), stride_(stride) {}

  void put(Value share, int64_t firstField, const Values& state) const;
  Values get(Value share, int64_t firstField, const Values& like) const;

 private:
  Pointer words_;
  int64_t stride_;
};

/// Called by one thread in each of `expected` blocks, after all that the block writes. True in the block that arrives
/// last, which may then read what all have written. `counter` is zero before and after.
Value arrive(Emitter& k, Pointer counter, Value expected);

}  // namespace pipec::codegen
