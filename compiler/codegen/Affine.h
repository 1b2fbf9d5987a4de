// Indices as functions of the positions of some loops, with steps that may be known only at run time.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "compiler/codegen/Evaluator.h"

namespace pipec::codegen {

/// A sum of multiples of products of `i64` values. It wraps as they do.
class Polynomial {
 public:
  Polynomial(int64_t number = 0);  // NOLINT(google-explicit-constructor)
  explicit Polynomial(ir::Value value) : terms_{{{value}, 1}} {}

  int64_t constantTerm() const;
  Polynomial withoutConstant() const;
  /// The number of values in it, counting repeats.
  size_t size() const;
  Value in(const Evaluator& scope) const;

  friend Polynomial operator+(Polynomial a, const Polynomial& b);
  friend Polynomial operator*(const Polynomial& a, const Polynomial& b);
  friend Polynomial operator-(const Polynomial& a, const Polynomial& b) { return a + (b * -1); }
  auto operator<=>(const Polynomial&) const = default;

 private:
  using Product = std::vector<ir::Value>;  ///< Sorted.

  void add(const Product& product, Word factor);

  std::map<Product, Word> terms_;
};

/// A number for each of some *axes*, which are values that change from one position to the next. None is zero.
using ByAxis = std::map<ir::Value, Polynomial>;

/// `base + step * axis + ...`, where no polynomial holds an axis.
struct Affine {
  ByAxis steps;
  Polynomial base;

  Polynomial stepOf(ir::Value axis) const { return changeBy({{axis, 1}}); }
  /// How much it grows when each axis does by that much.
  Polynomial changeBy(const ByAxis& move) const;
  size_t size() const;
  Value in(const Evaluator& scope) const;

  friend Affine operator+(Affine a, const Affine& b);
  friend Affine operator*(const Affine& a, const Polynomial& factor);
  friend Affine operator-(const Affine& a, const Affine& b) { return a + (b * -1); }
  auto operator<=>(const Affine&) const = default;
};

}  // namespace pipec::codegen
