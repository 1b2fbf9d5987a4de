// What a thread remembers of its stripes through a look-back, so that no loop of a pass's body runs twice.
#pragma once

#include <map>

#include "compiler/codegen/gpu/Span.h"

namespace pipec::codegen {

/// It does nothing for a body that is specialised, whose careful tiles are few. Stripes are numbered by `u32`s.
class Memo {
 public:
  Memo(GpuEmitter& k, const ir::Module& module, const Schedule& schedule);

  /// Once the phase has run.
  void keep(size_t phase, Value number, Span& stripe) const;
  /// Before it runs again.
  void recall(size_t phase, Value number, Span& stripe) const;

 private:
  struct Phase {
    std::map<ir::Value, Var> flags;  ///< With a bit for each stripe.
    std::map<ir::Value, Pointer> arrays;
  };

  GpuEmitter& k_;
  std::vector<Phase> phases_;
};

}  // namespace pipec::codegen
