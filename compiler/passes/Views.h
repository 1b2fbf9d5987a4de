// Reading a view means copying its code.
#pragma once

#include <map>

#include "compiler/ir/Rewriter.h"

namespace pipec::passes {

/// Emits the code of a map for one position.
ir::Values itemsOf(ir::Builder& builder, const ir::Map& map, ir::Value index);

/// Copies code with each read of a view replaced by the view's own code, in which no such read may be left. A view
/// may stand for a buffer.
class ViewReader : public ir::Rewriter {
 public:
  /// Where the copied code stands.
  enum class Depth : uint8_t { TopLevel, Nested };

  explicit ViewReader(ir::Builder& builder, Depth depth = Depth::Nested) : Rewriter(builder), depth_(depth) {}

  using Rewriter::copy;

  /// An item of a new view or buffer.
  ir::Value read(ir::Value array, ir::Value index);
  /// Emits a new branch, whose arms may yield views.
  ir::Values choose(ir::If branch);

 protected:
  ir::Values rewrite(const ir::Stmt& stmt) override;
  bool atTopLevel() const { return depth_ == Depth::TopLevel && !nested(); }

 private:
  ir::Value select(ir::Value condition, ir::Value then, ir::Value otherwise);

  Depth depth_;
  /// For a map and an index: the scope in which its body was last copied, and what that yielded.
  std::map<std::pair<const ir::Stmt*, ir::Value>, std::pair<uint64_t, ir::Values>> items_;
};

}  // namespace pipec::passes
