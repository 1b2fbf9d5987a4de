// Copies IR through a builder. A pass is a rewriter that treats some statements differently.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include "compiler/ir/Builder.h"

namespace pipec::ir {

class Rewriter {
 public:
  explicit Rewriter(Builder& builder) : b_(builder), m_(builder.module()) {}
  Rewriter(const Rewriter&) = delete;
  Rewriter& operator=(const Rewriter&) = delete;
  virtual ~Rewriter() = default;

  /// Emits the region's statements here, with arguments for its parameters, and gives its results.
  Values apply(const Region& region, const Values& arguments);
  void run(const Block& block);

  /// What stands for an old value in the copy: itself, if it comes from outside.
  Value mapped(Value value) const;
  Values mapped(const Values& values) const;
  void bind(const Values& old, const Values& replacements);

 protected:
  /// Emits what replaces the statement, and gives its results.
  virtual Values rewrite(const Stmt& stmt) { return stmt.is<DebugTest>() ? Values{} : b_.emit(copy(stmt)); }
  /// Fills the copy of one of the statement's regions.
  virtual Values rewriteRegion(const Stmt& /*owner*/, const Region& region, const Values& params) {
    return apply(region, params);
  }
  /// The node with its operands mapped and its regions rewritten.
  Node copy(const Stmt& stmt);
  /// Whether a map, a pass, a sort or a grouping that is being copied encloses the current statement.
  bool nested() const { return nesting_ > 0; }

  Builder& b_;
  Module& m_;

 private:
  llvm::SmallDenseMap<uint32_t, Value, 16> replacements_;  ///< By the old values' ids.
  int nesting_ = 0;
};

/// Emits a plain copy of the region's statements here.
inline Values apply(Builder& builder, const Region& region, const Values& arguments) {
  return Rewriter(builder).apply(region, arguments);
}

/// Replaces the module's body by what a `T`, made from a builder and `arguments`, rewrites it to.
template <class T, class... Arguments>
void rewriteModule(Module& module, Arguments&&... arguments) {
  Builder builder(module);
  T(builder, std::forward<Arguments>(arguments)...).run(module.body);
  module.body = builder.finish();
}

}  // namespace pipec::ir
