// A branch cannot be in two parts at once, so the arms of one that holds chunks run one after the other, under guards.
#pragma once

#include "compiler/split/State.h"

namespace pipec::split {

/// A value to stand where it does not matter. Of a view or a buffer, it has no items.
ir::Value emptyLike(ir::Builder& b, ir::Type type);

class Guards {
 public:
  Guards(ir::Builder& builder, State& state)
      : b_(builder), state_(state), all_(builder.boolean(true)), early_(builder.boolean(true)) {}

  /// Runs `work` with one more condition.
  void under(ir::Value condition, const std::function<void()>& work);

  /// Emits `node`, a copy of `original` that reads no chunk.
  ir::Values emit(const ir::Stmt& original, ir::Node node) const;

  /// The guard for code that works on a chunk, and reads these views. If that cannot fail, it may as well ignore the
  /// conditions that only the last chunk decides.
  ir::Value forChunk(const ir::Block& code, const ir::Values& views = {}) const;

 private:
  ir::Builder& b_;
  State& state_;
  ir::Value all_, early_;
};

}  // namespace pipec::split
