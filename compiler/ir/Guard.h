// Predication: running code everywhere, so that its values are in scope, with effect only where a guard holds.
#pragma once

#include "compiler/ir/Rewriter.h"

namespace pipec::ir {

/// Emits `node`, a copy of `original`. Where the guard is false it does nothing, and its results are unspecified.
Values emitWhere(Builder& builder, Value guard, const Stmt& original, Node node);

/// Copies statements under a guard.
class Guarded : public Rewriter {
 public:
  /// Loads need no guard, but those that a `sparse` one mostly rules out would waste bandwidth.
  Guarded(Builder& builder, Value guard, bool sparse = false) : Rewriter(builder), guard_(guard), sparse_(sparse) {}

 protected:
  Values rewrite(const Stmt& stmt) override;
  Values rewriteRegion(const Stmt& owner, const Region& region, const Values& params) override;

 private:
  Value guard_;
  bool sparse_;
};

}  // namespace pipec::ir
