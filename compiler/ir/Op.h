// Scalar operations. All are total: what the language calls an error is a separate `Check`.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace pipec::ir {

/// Operands and result share one type, except as noted.
enum class Op : uint8_t {
  Add,
  Sub,
  Mul,
  Neg,
  Abs,
  Min,  ///< A NaN wins, and -0.0 is below 0.0.
  Max,
  // Integers. Division rounds down; a divisor of zero gives an unspecified value.
  FloorDiv,
  Mod,
  Shl,  ///< The count is an `i64`; outside the width, it shifts every bit out.
  Shr,
  MulHigh,  ///< The upper half of the product in twice the width.
  Popcount,
  LeadingZeros,
  // Integers and `bool`.
  And,
  Or,
  Xor,
  // Any scalars, giving a `bool` that is false for a NaN.
  Eq,
  Lt,
  Le,
  Select,   ///< A `bool` and two scalars, or two arrays.
  Cast,     ///< As the language's casts. To `bool`, whether the operand differs from zero.
  Bitcast,  ///< Between integers and floats of one size.
  Widen,    ///< From `f32` to `f64`, for a total (Sums.h). Unlike a cast, it seldom reaches the machine.
  // Floats.
  Div,
  Fma,
  Sqrt,
  Floor,
  Ceil,
  Round,  ///< To even.
  Trunc,
  CopySign,
  // Floats, computed by the function of the same name in the device's maths library.
  Fmod,
  Pow,
  Rsqrt,  ///< Or as `1 / sqrt`, where the library has none.
  Exp,
  Exp2,
  Expm1,
  Log,
  Log1p,
  Log2,
  Log10,
  Sin,
  Cos,
  Tan,
  Asin,
  Acos,
  Atan,
  Atan2,
  Tanh,
  Erf,
};

enum class Domain : uint8_t { Any, Numbers, Integers, Bits, Floats };

struct OpInfo {
  Op op;
  std::string_view name;
  int arity;
  Domain domain;
  int cost;  ///< Roughly, instructions.
  bool commutative = false;
};

const OpInfo& infoOf(Op op);
std::optional<Op> opNamed(std::string_view name);

constexpr bool isComparison(Op op) { return op == Op::Eq || op == Op::Lt || op == Op::Le; }
constexpr bool roundsToWhole(Op op) { return op >= Op::Floor && op <= Op::Trunc; }
constexpr bool isLibraryCall(Op op) { return op >= Op::Fmod; }

}  // namespace pipec::ir
