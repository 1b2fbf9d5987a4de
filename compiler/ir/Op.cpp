#include "compiler/ir/Op.h"

#include <algorithm>
#include <array>

namespace pipec::ir {
namespace {

constexpr int kDivision = 16;
constexpr int kCall = 60;

constexpr auto kOps = std::to_array<OpInfo>({
    {Op::Add, "add", 2, Domain::Numbers, 1, true},
    {Op::Sub, "sub", 2, Domain::Numbers, 1},
    {Op::Mul, "mul", 2, Domain::Numbers, 1, true},
    {Op::Neg, "neg", 1, Domain::Numbers, 1},
    {Op::Abs, "abs", 1, Domain::Numbers, 1},
    {Op::Min, "min", 2, Domain::Any, 1, true},
    {Op::Max, "max", 2, Domain::Any, 1, true},
    {Op::FloorDiv, "floor_div", 2, Domain::Integers, kDivision},
    {Op::Mod, "mod", 2, Domain::Integers, kDivision},
    {Op::Shl, "shl", 2, Domain::Integers, 1},
    {Op::Shr, "shr", 2, Domain::Integers, 1},
    {Op::MulHigh, "mul_high", 2, Domain::Integers, 2, true},
    {Op::Popcount, "popcount", 1, Domain::Integers, 1},
    {Op::LeadingZeros, "leading_zeros", 1, Domain::Integers, 1},
    {Op::And, "and", 2, Domain::Bits, 1, true},
    {Op::Or, "or", 2, Domain::Bits, 1, true},
    {Op::Xor, "xor", 2, Domain::Bits, 1, true},
    {Op::Eq, "eq", 2, Domain::Any, 1, true},
    {Op::Lt, "lt", 2, Domain::Any, 1},
    {Op::Le, "le", 2, Domain::Any, 1},
    {Op::Select, "select", 3, Domain::Any, 1},
    {Op::Cast, "cast", 1, Domain::Any, 1},
    {Op::Bitcast, "bitcast", 1, Domain::Numbers, 0},
    {Op::Widen, "widen", 1, Domain::Floats, 0},
    {Op::Div, "div", 2, Domain::Floats, kDivision},
    {Op::Fma, "fma", 3, Domain::Floats, 1},
    {Op::Sqrt, "sqrt", 1, Domain::Floats, kDivision},
    {Op::Floor, "floor", 1, Domain::Floats, 1},
    {Op::Ceil, "ceil", 1, Domain::Floats, 1},
    {Op::Round, "round", 1, Domain::Floats, 1},
    {Op::Trunc, "trunc", 1, Domain::Floats, 1},
    {Op::CopySign, "copysign", 2, Domain::Floats, 1},
    {Op::Fmod, "fmod", 2, Domain::Floats, kCall},
    {Op::Pow, "pow", 2, Domain::Floats, 2 * kCall},
    {Op::Rsqrt, "rsqrt", 1, Domain::Floats, kDivision / 2},
    {Op::Exp, "exp", 1, Domain::Floats, kCall / 2},
    {Op::Exp2, "exp2", 1, Domain::Floats, kCall / 2},
    {Op::Expm1, "expm1", 1, Domain::Floats, kCall / 2},
    {Op::Log, "log", 1, Domain::Floats, kCall / 2},
    {Op::Log1p, "log1p", 1, Domain::Floats, kCall / 2},
    {Op::Log2, "log2", 1, Domain::Floats, kCall / 2},
    {Op::Log10, "log10", 1, Domain::Floats, kCall / 2},
    {Op::Sin, "sin", 1, Domain::Floats, kCall},
    {Op::Cos, "cos", 1, Domain::Floats, kCall},
    {Op::Tan, "tan", 1, Domain::Floats, kCall},
    {Op::Asin, "asin", 1, Domain::Floats, kCall},
    {Op::Acos, "acos", 1, Domain::Floats, kCall},
    {Op::Atan, "atan", 1, Domain::Floats, kCall},
    {Op::Atan2, "atan2", 2, Domain::Floats, kCall},
    {Op::Tanh, "tanh", 1, Domain::Floats, kCall},
    {Op::Erf, "erf", 1, Domain::Floats, kCall},
});

static_assert(kOps.size() == static_cast<size_t>(Op::Erf) + 1 && std::ranges::is_sorted(kOps, {}, &OpInfo::op));

}  // namespace

const OpInfo& infoOf(Op op) { return kOps[static_cast<size_t>(op)]; }

std::optional<Op> opNamed(std::string_view name) {
  const auto* found = std::ranges::find(kOps, name, &OpInfo::name);
  return found == kOps.end() ? std::nullopt : std::optional(found->op);
}

}  // namespace pipec::ir
