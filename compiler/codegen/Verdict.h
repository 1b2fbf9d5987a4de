// Lets a pass stop once its later positions can no longer change its result, as in `any`, `find` or before a `take`.
#pragma once

#include "compiler/codegen/Evaluator.h"

namespace pipec::codegen {

/// The frame slot in which threads tell each other how far the pass must still go. Places are `i64`s, in any unit.
class Verdict {
 public:
  Verdict(Emitter& k, rt::Slot slot) : word_(slotOf(k, slot)) {}

  /// Says that nothing after this place matters.
  void reach(Value place) const { word_.k->atomic(ir::Op::Max, word_, toWord(place ^ -1)); }
  /// Whether some thread has said so of an earlier place.
  Value precedes(Value place) const { return word_.k->load(word_, Access::Shared) > toWord(place ^ -1); }

 private:
  Pointer word_;
};

}  // namespace pipec::codegen
