#include "compiler/codegen/Monoid.h"

#include "compiler/codegen/Tuning.h"
#include "compiler/ir/Monoid.h"

namespace pipec::codegen {

Monoid sumOf(Emitter& k, Scalar type) {
  return {
      {k.constant(type, 0)}, [](const Values& left, const Values& right) { return Values{left[0] + right[0]}; }, true};
}

Monoid productOf(const Evaluator& scope, const ir::Block& combines, Scalar countType) {
  Monoid product;
  product.commutative = true;
  product.costly = ir::costOf(combines) > Tuning::kCostlyOperator;
  for (const ir::Stmt* stmt : combines) {
    const ir::Combine& combine = *stmt->as<ir::Combine>();
    const bool counts = ir::isCount(scope.module(), combine);
    product.identity =
        join(product.identity, counts ? sumOf(scope.emitter(), countType).identity : scope[combine.initial]);
    product.sumsFloats |= !combine.sums.empty();
    product.commutative &= combine.algebra >= ir::Algebra::Commutative;
  }
  product.combine = [&scope, combines](const Values& left, const Values& right) {
    const States lefts = splitStates(combines, left);
    const States rights = splitStates(combines, right);
    Values joined;
    for (const ir::Stmt* stmt : combines) {
      const ir::Combine& combine = *stmt->as<ir::Combine>();
      const Values operands = join(lefts.at(stmt), rights.at(stmt));
      const bool counts = ir::isCount(scope.module(), combine);
      joined = join(joined, counts ? Values{operands[0] + operands[1]} : scope.apply(combine.op, operands));
    }
    return joined;
  };
  return product;
}

Values joinStates(const ir::Block& combines, const States& states) {
  Values joined;
  for (const ir::Stmt* stmt : combines) joined = join(joined, states.at(stmt));
  return joined;
}

States splitStates(const ir::Block& combines, const Values& joined) {
  States states;
  auto next = joined.begin();
  for (const ir::Stmt* stmt : combines) {
    const auto width = std::ssize(stmt->as<ir::Combine>()->initial);
    states[stmt] = {next, next + width};
    next += width;
  }
  return states;
}

Values convertLike(const Values& values, const Values& like) {
  Values converted;
  for (size_t i = 0; i < values.size(); ++i) converted.push_back(values[i].to(like[i].type));
  return converted;
}

}  // namespace pipec::codegen
