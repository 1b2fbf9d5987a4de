// Staged values: C++ operators on these emit the code that computes them.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/values/Type.h"

namespace llvm {
class Value;
}

namespace pipec::codegen {

class Emitter;

/// An immutable scalar. Its operators are C's on integers and `bool`s, with no promotion: both sides have one type.
/// Floats have `+`, `-` and the comparisons.
struct Value {
  Emitter* k = nullptr;
  llvm::Value* raw = nullptr;
  Scalar type = Scalar::Bool;

  /// As the language's cast.
  Value to(Scalar other) const;
  /// The same bits as another type of the same size.
  Value as(Scalar other) const;

  // Overloads could not short-circuit.
  friend void operator&&(Value, Value) = delete;
  friend void operator||(Value, Value) = delete;
};

using Values = std::vector<Value>;

/// A right operand: a value, or a number that takes the left operand's type.
class Operand {
 public:
  Operand(Value value) : value_(value) {}       // NOLINT(google-explicit-constructor)
  Operand(int64_t number) : number_(number) {}  // NOLINT(google-explicit-constructor)

  Value like(Value left) const;
  /// With no left operand, a number is an `i64`.
  Value alone(Emitter& k) const;

 private:
  Value value_;
  int64_t number_ = 0;
};

Value operator+(Value a, Operand b);
Value operator-(Value a, Operand b);
Value operator*(Value a, Operand b);
Value operator/(Value a, Operand b);
Value operator%(Value a, Operand b);
Value operator&(Value a, Operand b);
Value operator|(Value a, Operand b);
Value operator^(Value a, Operand b);
Value operator<<(Value a, Operand b);
Value operator>>(Value a, Operand b);
Value operator==(Value a, Operand b);
Value operator!=(Value a, Operand b);
Value operator<(Value a, Operand b);
Value operator<=(Value a, Operand b);
Value operator>(Value a, Operand b);
Value operator>=(Value a, Operand b);
Value operator!(Value a);
Value min(Value a, Operand b);
Value max(Value a, Operand b);
Value select(Value condition, Value then, Operand otherwise);
Values select(Value condition, const Values& then, const Values& otherwise);
/// For a condition that follows no pattern: a CPU's compiler must not turn the choice into a branch.
Values selectUnpredictably(Value condition, const Values& then, const Values& otherwise);
Value popcount(Value a);
/// The width, for zero.
Value trailingZeros(Value a);
/// Whether `0 <= index < length`, for a length that is not negative.
Value isWithin(Value index, Value length);
/// `count / size` rounded up, for a count that is not negative.
Value groupsOf(Value count, Operand size);

/// To and from the form that `pipec::Word` describes, as a `u64`.
Value toWord(Value value);
Value fromWord(Scalar type, Value word);
/// To and from `u32`s, one or two for each value. `like` gives the types.
Values toHalfWords(const Values& values);
Values fromHalfWords(const Values& like, const Values& halves);
int halfWordsOf(const Values& values);

Values join(Values first, const Values& second);

/// The address of an item in global, shared or a thread's own memory.
struct Pointer {
  Emitter* k = nullptr;
  llvm::Value* raw = nullptr;
  Scalar item = Scalar::U8;

  /// An unsigned index is zero-extended.
  Pointer operator+(Operand items) const;
  Pointer as(Scalar other) const { return {k, raw, other}; }
  Value address() const;
};

Pointer select(Value condition, Pointer then, Pointer otherwise);

/// Assignable values.
class Vars {
 public:
  Vars() = default;
  explicit Vars(const Values& initial);

  Values get() const;
  void set(const Values& values) const;

 private:
  std::vector<Pointer> cells_;
};

class Var {
 public:
  explicit Var(Value initial) : vars_({initial}) {}

  Value get() const { return vars_.get()[0]; }
  void set(Value value) const { vars_.set({value}); }

 private:
  Vars vars_;
};

/// An array of tuples, as one array for each field.
struct FieldArrays {
  std::vector<Pointer> fields;

  Values get(Operand index) const;
  void set(Operand index, const Values& values) const;
};

}  // namespace pipec::codegen
