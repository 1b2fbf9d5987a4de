#include "compiler/codegen/Affine.h"

#include <algorithm>
#include <iterator>

namespace pipec::codegen {

Polynomial::Polynomial(int64_t number) { add({}, static_cast<Word>(number)); }

void Polynomial::add(const Product& product, Word factor) {
  if ((terms_[product] += factor) == 0) terms_.erase(product);
}

int64_t Polynomial::constantTerm() const { return terms_.contains({}) ? static_cast<int64_t>(terms_.at({})) : 0; }

Polynomial Polynomial::withoutConstant() const {
  Polynomial rest = *this;
  rest.terms_.erase(Product());
  return rest;
}

size_t Polynomial::size() const {
  size_t size = 0;
  for (const auto& term : terms_) size += term.first.size();
  return size;
}

Value Polynomial::in(const Evaluator& scope) const {
  Value sum = scope.emitter().i64(0);
  for (const auto& [product, factor] : terms_) {
    Value term = scope.emitter().constant(Scalar::I64, factor);
    for (const ir::Value value : product) term = term * scope[value];
    sum = sum + term;
  }
  return sum;
}

Polynomial operator+(Polynomial a, const Polynomial& b) {
  for (const auto& [product, factor] : b.terms_) a.add(product, factor);
  return a;
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  Polynomial result;
  for (const auto& [left, leftFactor] : a.terms_) {
    for (const auto& [right, rightFactor] : b.terms_) {
      Polynomial::Product product;
      std::ranges::merge(left, right, std::back_inserter(product));
      result.add(product, leftFactor * rightFactor);
    }
  }
  return result;
}

Polynomial Affine::changeBy(const ByAxis& move) const {
  Polynomial change;
  for (const auto& [axis, distance] : move) {
    if (steps.contains(axis)) change = change + (steps.at(axis) * distance);
  }
  return change;
}

size_t Affine::size() const {
  size_t size = base.size();
  for (const auto& entry : steps) size += 1 + entry.second.size();
  return size;
}

Value Affine::in(const Evaluator& scope) const {
  Value sum = base.in(scope);
  for (const auto& [axis, step] : steps) sum = sum + (scope[axis] * step.in(scope));
  return sum;
}

Affine operator+(Affine a, const Affine& b) {
  a.base = a.base + b.base;
  for (const auto& [axis, step] : b.steps) {
    a.steps[axis] = a.steps[axis] + step;
    if (a.steps[axis] == 0) a.steps.erase(axis);
  }
  return a;
}

Affine operator*(const Affine& a, const Polynomial& factor) {
  Affine product{.steps = {}, .base = a.base * factor};
  for (const auto& [axis, step] : a.steps) {
    if (const Polynomial scaled = step * factor; scaled != 0) product.steps[axis] = scaled;
  }
  return product;
}

}  // namespace pipec::codegen
