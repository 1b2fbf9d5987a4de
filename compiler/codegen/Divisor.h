// Divides many 64-bit integers by one, which is known only at run time, with a multiplication for each.
#pragma once

#include "compiler/codegen/Value.h"
#include "compiler/ir/Node.h"

namespace pipec::codegen {

/// Whether it is a quotient or a remainder of 64-bit integers.
inline bool isLongDivision(const ir::Compute& node) {
  return (node.op == ir::Op::FloorDiv || node.op == ir::Op::Mod) && bytesOf(node.type) == sizeof(Word);
}

class Divisor {
 public:
  /// Takes one real division. Quotients by zero are unspecified.
  explicit Divisor(Value divisor);

  /// Rounds down. `areNatural` says that neither operand is negative.
  Value quotientOf(Value dividend, bool areNatural) const;

 private:
  Value unsignedQuotientOf(Value dividend) const;

  Value divisor_, magnitude_, reciprocal_;
};

}  // namespace pipec::codegen
