#include "compiler/codegen/Value.h"

#include <llvm/IR/IRBuilder.h>

#include <stdexcept>

#include "compiler/codegen/Emitter.h"
#include "compiler/codegen/Lowering.h"

namespace pipec::codegen {
namespace {

using Binary = llvm::Instruction::BinaryOps;

Value binary(Value a, Operand b, Binary ifSigned, Binary otherwise) {
  return {a.k, builderOf(a).CreateBinOp(isSigned(a.type) ? ifSigned : otherwise, a.raw, b.like(a).raw), a.type};
}

Value binary(Value a, Operand b, Binary op) { return binary(a, b, op, op); }

Value apply(ir::Op op, Value a, Value b) { return compute(op, ir::isComparison(op) ? Scalar::Bool : a.type, {a, b}); }

/// The unsigned integer with the same bits.
Value bitsOf(Value value) {
  constexpr Scalar kBySize[] = {Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64};
  return isFloat(value.type) ? value.as(kBySize[llvm::Log2_32(bytesOf(value.type))]) : value;
}

}  // namespace

Value Value::to(Scalar other) const { return compute(ir::Op::Cast, other, {*this}); }

Value Value::as(Scalar other) const { return {k, builderOf(*this).CreateBitCast(raw, registerType(*k, other)), other}; }

Value Operand::like(Value left) const {
  if (!value_.raw) return left.k->constant(left.type, static_cast<Word>(number_));
  if (value_.type != left.type) {
    throw std::logic_error("kernel code mixes " + std::string(nameOf(left.type)) + " and " +
                           std::string(nameOf(value_.type)));
  }
  return value_;
}

Value Operand::alone(Emitter& k) const { return value_.raw ? value_ : k.i64(number_); }

Value operator+(Value a, Operand b) {
  return isFloat(a.type) ? apply(ir::Op::Add, a, b.like(a)) : binary(a, b, Binary::Add);
}
Value operator-(Value a, Operand b) {
  return isFloat(a.type) ? apply(ir::Op::Sub, a, b.like(a)) : binary(a, b, Binary::Sub);
}
Value operator*(Value a, Operand b) { return binary(a, b, Binary::Mul); }
Value operator/(Value a, Operand b) { return binary(a, b, Binary::SDiv, Binary::UDiv); }
Value operator%(Value a, Operand b) { return binary(a, b, Binary::SRem, Binary::URem); }
Value operator&(Value a, Operand b) { return binary(a, b, Binary::And); }
Value operator|(Value a, Operand b) { return binary(a, b, Binary::Or); }
Value operator^(Value a, Operand b) { return binary(a, b, Binary::Xor); }
Value operator<<(Value a, Operand b) { return binary(a, b, Binary::Shl); }
Value operator>>(Value a, Operand b) { return binary(a, b, Binary::AShr, Binary::LShr); }
Value operator==(Value a, Operand b) { return apply(ir::Op::Eq, a, b.like(a)); }
Value operator!=(Value a, Operand b) { return !(a == b); }
Value operator<(Value a, Operand b) { return apply(ir::Op::Lt, a, b.like(a)); }
Value operator<=(Value a, Operand b) { return apply(ir::Op::Le, a, b.like(a)); }
Value operator>(Value a, Operand b) { return b.like(a) < a; }
Value operator>=(Value a, Operand b) { return b.like(a) <= a; }
Value operator!(Value a) { return a ^ a.k->boolean(true); }
Value min(Value a, Operand b) { return apply(ir::Op::Min, a, b.like(a)); }
Value max(Value a, Operand b) { return apply(ir::Op::Max, a, b.like(a)); }

Value select(Value condition, Value then, Operand otherwise) {
  if (const auto known = knownTruth(condition)) return *known ? then : otherwise.like(then);
  return {then.k, builderOf(then).CreateSelect(condition.raw, then.raw, otherwise.like(then).raw), then.type};
}

Values select(Value condition, const Values& then, const Values& otherwise) {
  Values chosen;
  for (size_t i = 0; i < then.size(); ++i) chosen.push_back(select(condition, then[i], otherwise[i]));
  return chosen;
}

Values selectUnpredictably(Value condition, const Values& then, const Values& otherwise) {
  Values chosen = select(condition, then, otherwise);
  for (const Value value : chosen) {
    if (auto* choice = llvm::dyn_cast<llvm::SelectInst>(value.raw))
      choice->setMetadata(llvm::LLVMContext::MD_unpredictable, llvm::MDNode::get(choice->getContext(), {}));
  }
  return chosen;
}

Value popcount(Value a) { return compute(ir::Op::Popcount, a.type, {a}); }

Value trailingZeros(Value a) {
  return {a.k, builderOf(a).CreateBinaryIntrinsic(llvm::Intrinsic::cttz, a.raw, builderOf(a).getFalse()), a.type};
}

Value isWithin(Value index, Value length) {
  return {index.k, builderOf(index).CreateICmpULT(index.raw, Operand(length).like(index).raw), Scalar::Bool};
}

Value groupsOf(Value count, Operand size) {
  const Value divisor = size.like(count).to(Scalar::U64);
  return ((count.to(Scalar::U64) + divisor - 1) / divisor).to(count.type);
}

Value toWord(Value value) { return bitsOf(value).to(Scalar::U64); }

Value fromWord(Scalar type, Value word) {
  return isFloat(type) ? word.to(bitsOf(word.k->constant(type, 0)).type).as(type) : word.to(type);
}

Values toHalfWords(const Values& values) {
  Values halves;
  for (const Value value : values) {
    halves.push_back(bitsOf(value).to(Scalar::U32));
    if (bytesOf(value.type) == 8) halves.push_back((toWord(value) >> 32).to(Scalar::U32));
  }
  return halves;
}

Values fromHalfWords(const Values& like, const Values& halves) {
  Values values;
  auto next = halves.begin();
  for (const Value model : like) {
    Value word = *next++;
    if (bytesOf(model.type) == 8) word = toWord(word) | (toWord(*next++) << 32);
    values.push_back(fromWord(model.type, word));
  }
  return values;
}

int halfWordsOf(const Values& values) {
  int count = 0;
  for (const Value value : values) count += bytesOf(value.type) == 8 ? 2 : 1;
  return count;
}

Values join(Values first, const Values& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Pointer Pointer::operator+(Operand items) const {
  const Value index = items.alone(*k).to(Scalar::I64);
  return {k, builderOf(index).CreateGEP(memoryType(*k, item), raw, index.raw), item};
}

Value Pointer::address() const {
  return {k, builderOf(*k).CreatePtrToInt(raw, registerType(*k, Scalar::U64)), Scalar::U64};
}

Pointer select(Value condition, Pointer then, Pointer otherwise) {
  return {then.k, builderOf(condition).CreateSelect(condition.raw, then.raw, otherwise.raw), then.item};
}

Vars::Vars(const Values& initial) {
  for (const Value value : initial) {
    // A `bool` stays one bit here, so that it reaches its phi without conversions.
    cells_.push_back({value.k, allocate(*value.k, registerType(*value.k, value.type)), value.type});
  }
  set(initial);
}

Values Vars::get() const {
  Values values;
  for (const Pointer cell : cells_) {
    values.push_back({cell.k, builderOf(*cell.k).CreateLoad(registerType(*cell.k, cell.item), cell.raw), cell.item});
  }
  return values;
}

void Vars::set(const Values& values) const {
  for (size_t i = 0; i < cells_.size(); ++i) {
    const Value value = Operand(values.at(i)).like({cells_[i].k, nullptr, cells_[i].item});
    builderOf(value).CreateStore(value.raw, cells_[i].raw);
  }
}

Values FieldArrays::get(Operand index) const {
  Values values;
  for (const Pointer field : fields) values.push_back(field.k->load(field + index));
  return values;
}

void FieldArrays::set(Operand index, const Values& values) const {
  for (size_t i = 0; i < fields.size(); ++i) fields[i].k->store(fields[i] + index, values[i]);
}

}  // namespace pipec::codegen
