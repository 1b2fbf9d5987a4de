// Integer arithmetic for steps that emit whole algorithms: C++ operators on a term emit the code that computes it.
#pragma once

#include "compiler/ir/Builder.h"

namespace pipec::ir {

struct Term {
  Builder* b = nullptr;
  Value value;

  operator Value() const { return value; }  // NOLINT(google-explicit-constructor)
  Scalar type() const { return b->module().scalarOf(value); }
  Term to(Scalar other) const { return {b, b->cast(other, value)}; }
  /// A number in this term's type.
  Term like(int64_t number) const { return {b, b->module().constant(type(), static_cast<Word>(number))}; }
  Term like(Value other) const { return {b, other}; }
  /// The other operand is a value or a number.
  Term with(Op op, auto other) const { return {b, b->compute(op, {value, like(other)})}; }
};

Term operator+(Term a, auto b) { return a.with(Op::Add, b); }
Term operator-(Term a, auto b) { return a.with(Op::Sub, b); }
Term operator*(Term a, auto b) { return a.with(Op::Mul, b); }
/// Rounds down.
Term operator/(Term a, auto b) { return a.with(Op::FloorDiv, b); }
Term operator&(Term a, auto b) { return a.with(Op::And, b); }
Term operator|(Term a, auto b) { return a.with(Op::Or, b); }
/// The count is an `i64`.
inline Term operator<<(Term a, Value count) { return a.with(Op::Shl, count); }
inline Term operator>>(Term a, Value count) { return a.with(Op::Shr, count); }
inline Term operator~(Term a) { return a.with(Op::Xor, int64_t{-1}); }
Term equal(Term a, auto b) { return a.with(Op::Eq, b); }
Term below(Term a, auto b) { return a.with(Op::Lt, b); }
Term atMost(Term a, auto b) { return a.with(Op::Le, b); }
Term min(Term a, auto b) { return a.with(Op::Min, b); }
Term max(Term a, auto b) { return a.with(Op::Max, b); }
Term choose(Term condition, Term a, auto b) { return {a.b, a.b->select(condition, a, a.like(b))}; }
/// `count / size` rounded up, for a count that is not negative.
Term groupsOf(Term count, auto size) { return ((count - 1) / size) + 1; }

}  // namespace pipec::ir
