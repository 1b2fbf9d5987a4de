// The `bool`s of a span's items, as bits of words. Left alone, each would keep a register through a look-back, and so
// would everything that was computed from it.
#pragma once

#include <map>

#include "compiler/codegen/Value.h"
#include "compiler/ir/Node.h"

namespace pipec::codegen {

class GpuEmitter;
class Span;

class Flags {
 public:
  /// No run may be longer.
  static constexpr int64_t kBits = 32;

  Flags(GpuEmitter& k, Span& span) : k_(k), span_(span) {}

  /// From now on, the span's items take this value from its bit. It is false for items past the end.
  void pack(ir::Value flag);
  /// A `u32` with a bit, anywhere in it, for each item of the run for which the flag holds.
  Value inRun(ir::Value flag, int stripe);

 private:
  GpuEmitter& k_;
  Span& span_;
  std::map<ir::Value, Values> words_;
};

}  // namespace pipec::codegen
