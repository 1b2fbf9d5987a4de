// The IR's scalar operations in LLVM's terms, with none of LLVM's undefined cases.
#include <bit>
#include <stdexcept>

#include "compiler/codegen/Exponentials.h"
#include "compiler/codegen/Lowering.h"

namespace pipec::codegen {
namespace {

using ir::Op;
namespace Intrinsic = llvm::Intrinsic;

bool isHalf(Scalar type) { return type == Scalar::F16 || type == Scalar::BF16; }

Value intrinsic(Intrinsic::ID id, const Values& operands) {
  llvm::SmallVector<llvm::Value*> raw;
  for (const Value operand : operands) raw.push_back(operand.raw);
  const Value first = operands[0];
  return {first.k, builderOf(first).CreateIntrinsic(id, {first.raw->getType()}, raw), first.type};
}

llvm::Type* halfType(llvm::IRBuilder<>& b, Scalar type) {
  return type == Scalar::F16 ? b.getHalfTy() : b.getBFloatTy();
}

Value widenHalf(Value half) {
  if (half.type == Scalar::BF16) return (half.as(Scalar::U16).to(Scalar::U32) << 16).as(Scalar::F32);
  llvm::IRBuilder<>& b = builderOf(half);
  return {half.k, b.CreateFPExt(b.CreateBitCast(half.raw, b.getHalfTy()), b.getFloatTy()), Scalar::F32};
}

Value narrowToHalf(Value single, Scalar type) {
  llvm::IRBuilder<>& b = builderOf(single);
  if (type == Scalar::F16 || single.k->lowering().hasHalves)
    return {single.k, b.CreateBitCast(b.CreateFPTrunc(single.raw, halfType(b, type)), b.getInt16Ty()), type};
  const Value bits = single.as(Scalar::U32);
  const Value nearestEven = bits + 0x7fff + ((bits >> 16) & 1);
  return (select(single == single, nearestEven, bits | 0x400000) >> 16).to(Scalar::U16).as(type);
}

/// Rounds to `f32` so that a second rounding, to a narrower type, gives what a single one would.
Value roundToOdd(Value wide) {
  const Value nearest = wide.to(Scalar::F32);
  const Value back = nearest.to(Scalar::F64);
  const Value overshot = intrinsic(Intrinsic::fabs, {back}) > intrinsic(Intrinsic::fabs, {wide});
  const Value truncated = nearest.as(Scalar::U32) - overshot.to(Scalar::U32);
  return (truncated | (back != wide).to(Scalar::U32)).as(Scalar::F32);
}

/// The same from a 64-bit integer to `f64`, which has no room for the low 11 bits of a large one.
Value roundIntegerToOdd(Value integer) {
  const Value odd = (integer | ((integer & 0x7ff) + 0x7ff)) & ~int64_t{0x7ff};
  const Value top = integer >> 53;
  return select((top == 0) | (top == -1), integer, odd).to(Scalar::F64);
}

Value cast(Value value, Scalar type) {
  if (value.type == type) return value;
  if (isHalf(value.type)) return cast(widenHalf(value), type);
  if (isHalf(type)) {
    // Such an integer is an infinite `f16` however it rounds.
    if (type == Scalar::BF16 && isInteger(value.type) && bytesOf(value.type) == 8) value = roundIntegerToOdd(value);
    const bool exactAsSingle = value.type == Scalar::F32 || bytesOf(value.type) <= 2;
    return narrowToHalf(exactAsSingle ? cast(value, Scalar::F32) : roundToOdd(cast(value, Scalar::F64)), type);
  }
  if (type == Scalar::Bool) return value != 0;

  llvm::IRBuilder<>& b = builderOf(value);
  llvm::Type* target = registerType(*value.k, type);
  const auto result = [&](llvm::Value* raw) { return Value{value.k, raw, type}; };
  if (isFloat(value.type) && isFloat(type)) return result(b.CreateFPCast(value.raw, target));
  if (isFloat(value.type)) {
    return result(
        b.CreateIntrinsic(target, isSigned(type) ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat, {value.raw}));
  }
  if (!isFloat(type)) return result(b.CreateIntCast(value.raw, target, isSigned(value.type)));
  return result(isSigned(value.type) ? b.CreateSIToFP(value.raw, target) : b.CreateUIToFP(value.raw, target));
}

Value floorDivision(Op op, Value a, Value b) {
  const bool quotient = op == Op::FloorDiv;
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(b.raw);
  if (constant && !constant->isNegative() && std::has_single_bit(constant->getZExtValue())) {
    return quotient ? a >> std::countr_zero(constant->getZExtValue()) : a & (b - 1);
  }
  if (!isSigned(a.type)) return quotient ? a / max(b, 1) : a % max(b, 1);

  // Division traps for a divisor of 0, and for the lowest value over -1.
  const Value divisor = select((b != 0) & (b != -1), b, 1);
  const Value remainder = a % divisor;
  const Value roundedUp = (remainder != 0) & ((remainder ^ divisor) < 0);
  if (!quotient) return select(roundedUp, remainder + divisor, remainder);
  return select(b == -1, a * -1, (a / divisor) - roundedUp.to(a.type));
}

Value shift(Op op, Value a, Value count) {
  const int width = 8 * bytesOf(a.type);
  const Value limited = min(count.as(Scalar::U64), width - 1).to(a.type);
  if (op == Op::Shr && isSigned(a.type)) return a >> limited;
  return select(count.as(Scalar::U64) < width, op == Op::Shl ? a << limited : a >> limited, 0);
}

Value highProduct(Value a, Value b) {
  llvm::IRBuilder<>& builder = builderOf(a);
  const int width = 8 * bytesOf(a.type);
  const auto widened = [&](Value x) {
    return builder.CreateIntCast(x.raw, builder.getIntNTy(2 * width), isSigned(x.type));
  };
  llvm::Value* left = widened(a);
  llvm::Value* product = builder.CreateMul(left, widened(b));
  return {a.k, builder.CreateTrunc(builder.CreateLShr(product, width), a.raw->getType()), a.type};
}

Value integerOperation(Op op, const Values& operands) {
  const Value a = operands.front();
  const Value b = operands.back();
  const bool sign = isSigned(a.type);
  const auto compare = [&](llvm::CmpInst::Predicate predicate) {
    return Value{a.k, builderOf(a).CreateICmp(predicate, a.raw, b.raw), Scalar::Bool};
  };
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Neg: return a * -1;
    case Op::Abs: return sign ? intrinsic(Intrinsic::abs, {a, a.k->boolean(false)}) : a;
    case Op::Min: return intrinsic(sign ? Intrinsic::smin : Intrinsic::umin, operands);
    case Op::Max: return intrinsic(sign ? Intrinsic::smax : Intrinsic::umax, operands);
    case Op::FloorDiv:
    case Op::Mod: return floorDivision(op, a, b);
    case Op::Shl:
    case Op::Shr: return shift(op, a, b);
    case Op::MulHigh: return highProduct(a, b);
    case Op::Popcount: return intrinsic(Intrinsic::ctpop, operands);
    case Op::LeadingZeros: return intrinsic(Intrinsic::ctlz, {a, a.k->boolean(false)});
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Eq: return compare(llvm::CmpInst::ICMP_EQ);
    case Op::Lt: return compare(sign ? llvm::CmpInst::ICMP_SLT : llvm::CmpInst::ICMP_ULT);
    case Op::Le: return compare(sign ? llvm::CmpInst::ICMP_SLE : llvm::CmpInst::ICMP_ULE);
    default: throw std::logic_error("integers have no " + std::string(ir::infoOf(op).name));
  }
}

Value libraryCall(Op op, const Values& operands) {
  const Value a = operands[0];
  if (a.type == Scalar::F32 && !a.k->lowering().inlinesMaths) {
    if (const std::optional<Value> result = inStraightCode(op, a)) return *result;
  }
  llvm::SmallVector<llvm::Value*> raw;
  for (const Value operand : operands) raw.push_back(operand.raw);
  const std::string name = std::string(ir::infoOf(op).name) + (a.type == Scalar::F32 ? "f" : "");
  llvm::CallInst* call = a.k->lowering().call(a.k->mathsFunction(name), a.raw->getType(), raw);
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(llvm::Attribute::WillReturn);
  return {a.k, call, a.type};
}

Value floatOperation(Op op, const Values& operands) {
  const Value a = operands.front();
  llvm::Value* second = operands.back().raw;
  llvm::IRBuilder<>& b = builderOf(a);
  const auto result = [&](llvm::Value* raw) { return Value{a.k, raw, ir::isComparison(op) ? Scalar::Bool : a.type}; };
  switch (op) {
    case Op::Add: return result(b.CreateFAdd(a.raw, second));
    case Op::Sub: return result(b.CreateFSub(a.raw, second));
    case Op::Mul: return result(b.CreateFMul(a.raw, second));
    case Op::Div: return result(b.CreateFDiv(a.raw, second));
    case Op::Neg: return result(b.CreateFNeg(a.raw));
    case Op::Eq: return result(b.CreateFCmpOEQ(a.raw, second));
    case Op::Lt: return result(b.CreateFCmpOLT(a.raw, second));
    case Op::Le: return result(b.CreateFCmpOLE(a.raw, second));
    case Op::Abs: return intrinsic(Intrinsic::fabs, operands);
    case Op::Min: return intrinsic(Intrinsic::minimum, operands);
    case Op::Max: return intrinsic(Intrinsic::maximum, operands);
    case Op::Fma: return intrinsic(Intrinsic::fma, operands);
    case Op::Sqrt: return intrinsic(Intrinsic::sqrt, operands);
    case Op::Floor: return intrinsic(Intrinsic::floor, operands);
    case Op::Ceil: return intrinsic(Intrinsic::ceil, operands);
    case Op::Round: return intrinsic(Intrinsic::roundeven, operands);
    case Op::Trunc: return intrinsic(Intrinsic::trunc, operands);
    case Op::CopySign: return intrinsic(Intrinsic::copysign, operands);
    case Op::Rsqrt:
      if (a.k->hasRsqrt()) return libraryCall(op, operands);
      return result(b.CreateFDiv(llvm::ConstantFP::get(a.raw->getType(), 1), intrinsic(Intrinsic::sqrt, operands).raw));
    default: return libraryCall(op, operands);
  }
}

Value halfOperation(Op op, Values operands) {
  llvm::IRBuilder<>& b = builderOf(operands[0]);
  for (Value& operand : operands) operand.raw = b.CreateBitCast(operand.raw, halfType(b, operand.type));
  Value result = floatOperation(op, operands);
  result.raw = b.CreateBitCast(result.raw, b.getInt16Ty());
  return result;
}

}  // namespace

Value compute(Op op, Scalar type, const Values& operands) {
  if (op == Op::Select) return select(operands[0], operands[1], operands[2]);
  if (op == Op::Cast || op == Op::Widen) return cast(operands[0], type);
  if (op == Op::Bitcast) return operands[0].as(type);
  if (!isFloat(operands[0].type)) return integerOperation(op, operands);
  if (!isHalf(operands[0].type)) return floatOperation(op, operands);
  const bool isNative = op == Op::Add || op == Op::Sub || op == Op::Mul || op == Op::Min || op == Op::Max;
  if (isNative && operands[0].k->lowering().hasHalves) return halfOperation(op, operands);

  // `f32` has over twice the digits, so rounding twice is harmless for all but a fused multiply-add.
  Values wide;
  for (const Value operand : operands) wide.push_back(cast(operand, op == Op::Fma ? Scalar::F64 : Scalar::F32));
  return cast(floatOperation(op, wide), type);
}

}  // namespace pipec::codegen
