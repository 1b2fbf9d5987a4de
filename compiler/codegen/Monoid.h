// An associative operator with an identity, as parallel algorithms take it.
#pragma once

#include "compiler/codegen/Serial.h"

namespace pipec::codegen {

struct Monoid {
  Values identity;
  /// Earlier items go on the left.
  std::function<Values(const Values& left, const Values& right)> combine;
  bool commutative = false;
  /// Whether its code is too long to repeat for each step of a tree.
  bool costly = false;
  bool sumsFloats = false;
};

/// Addition of integers.
Monoid sumOf(Emitter& k, Scalar type);

/// Several `Combine`s side by side, with their states joined end to end. It refers to `scope`.
/// Those that count do so in `countType`: within a tile, 32 bits are enough.
Monoid productOf(const Evaluator& scope, const ir::Block& combines, Scalar countType = Scalar::I64);

Values joinStates(const ir::Block& combines, const States& states);
States splitStates(const ir::Block& combines, const Values& joined);

/// Each value as the type of its counterpart.
Values convertLike(const Values& values, const Values& like);

}  // namespace pipec::codegen
