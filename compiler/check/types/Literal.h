// Numbers that have no type yet, and arithmetic on them: exact for integers, in `f64` for the rest.
#pragma once

#include <llvm/ADT/APInt.h>

#include <compare>
#include <optional>
#include <span>
#include <string>
#include <variant>

#include "compiler/ir/Op.h"
#include "runtime/values/Type.h"

namespace pipec::checker {

class Literal {
 public:
  /// Reads the integer as signed.
  explicit Literal(const llvm::APInt& integer) : value_(integer.trunc(integer.getSignificantBits())) {}
  explicit Literal(double real) : value_(real) {}
  static Literal ofInteger(int64_t integer) { return Literal(llvm::APInt(64, integer, true)); }
  static Literal ofDigits(std::string_view digits, unsigned radix);

  /// Null for a float.
  const llvm::APInt* integer() const { return std::get_if<llvm::APInt>(&value_); }
  double real() const;
  /// If so, it is not the true result of the operation that gave it.
  bool isTooLarge() const;
  /// The same number as an integer, if it is whole.
  std::optional<Literal> whole() const;

  /// The number in that type, if it fits. A float type may round it.
  std::optional<Word> fit(Scalar type) const;
  /// What the language's cast to that type gives.
  Word cast(Scalar type) const;
  std::string toString() const;

  std::partial_ordering operator<=>(const Literal& other) const;

 private:
  std::variant<llvm::APInt, double> value_;
};

/// Nothing where the operation is a run-time error or needs a type. Bit operations take integers only.
std::optional<Literal> compute(ir::Op op, std::span<const Literal> operands);

}  // namespace pipec::checker
