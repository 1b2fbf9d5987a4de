// The builder's arrays, loads, stores and atomics.
#include <stdexcept>

#include "compiler/codegen/Lowering.h"

namespace pipec::codegen {
namespace {

constexpr auto kRelaxed = llvm::AtomicOrdering::Monotonic;

template <class Instruction>
void annotate(const Lowering& lowering, Instruction* instruction, Access access) {
  if (access == Access::Shared) instruction->setAtomic(kRelaxed, lowering.deviceScope);
  if (access == Access::Acquiring) instruction->setAtomic(llvm::AtomicOrdering::Acquire, lowering.deviceScope);
  if (lowering.accessGroup) instruction->setMetadata(llvm::LLVMContext::MD_access_group, lowering.accessGroup);
}

llvm::Type* typeOfRun(Pointer pointer, size_t count) {
  llvm::Type* item = memoryType(*pointer.k, pointer.item);
  return count == 1 ? item : llvm::FixedVectorType::get(item, count);
}

llvm::AtomicRMWInst::BinOp atomicOperation(ir::Op op, Scalar type) {
  using Atomic = llvm::AtomicRMWInst;
  switch (op) {
    case ir::Op::Add: return isFloat(type) ? Atomic::FAdd : Atomic::Add;
    case ir::Op::Min: return isSigned(type) ? Atomic::Min : Atomic::UMin;
    case ir::Op::Max: return isSigned(type) ? Atomic::Max : Atomic::UMax;
    case ir::Op::And: return Atomic::And;
    case ir::Op::Or: return Atomic::Or;
    case ir::Op::Xor: return Atomic::Xor;
    default: throw std::logic_error("no atomic instruction does " + std::string(ir::infoOf(op).name));
  }
}

}  // namespace

Pointer Emitter::globalArray(Scalar item, Value address) {
  llvm::IRBuilder<>& builder = builderOf(*this);
  return {this, builder.CreateIntToPtr(address.raw, builder.getPtrTy(lowering_->globalSpace)), item};
}

Pointer Emitter::localArray(Scalar item, int64_t count) {
  return {this, allocate(*this, llvm::ArrayType::get(memoryType(*this, item), count)), item};
}

FieldArrays Emitter::localTable(const Values& like, int64_t count) {
  FieldArrays table;
  for (const Value field : like) table.fields.push_back(localArray(field.type, count));
  return table;
}

Pointer Emitter::constantArray(const ir::LookupTable& table) {
  const Scalar held = table.type == Scalar::Bool ? Scalar::U8 : table.type;
  std::vector<llvm::Constant*> entries;
  entries.reserve(table.entries.size());
  for (const Word word : table.entries) entries.push_back(llvm::cast<llvm::Constant>(constant(held, word).raw));
  auto* type = llvm::ArrayType::get(registerType(*this, held), entries.size());
  llvm::Constant* contents = llvm::ConstantArray::get(type, entries);

  llvm::Module& module = lowering_->module;
  for (llvm::GlobalVariable& global : module.globals()) {
    if (global.hasInitializer() && global.getInitializer() == contents) return {this, &global, table.type};
  }
  auto* global = new llvm::GlobalVariable(type, true, llvm::GlobalValue::InternalLinkage, contents,
                                          "pipe_table_" + std::to_string(module.global_size()),
                                          llvm::GlobalValue::NotThreadLocal, lowering_->globalSpace);
  module.insertGlobalVariable(global);
  return {this, global, table.type};
}

llvm::Value* Emitter::loadOnce(Pointer /*from*/, llvm::Type* /*type*/) { return nullptr; }

Values Emitter::load(Pointer from, int count, Access access) {
  llvm::IRBuilder<>& builder = builderOf(*this);
  llvm::Type* type = typeOfRun(from, count);
  llvm::Value* run = access == Access::Once ? loadOnce(from, type) : nullptr;
  if (!run) {
    llvm::LoadInst* load =
        builder.CreateAlignedLoad(type, from.raw, llvm::Align(static_cast<uint64_t>(count) * bytesOf(from.item)));
    annotate(*lowering_, load, access);
    if (access == Access::Constant || access == Access::Once) {
      load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(builder.getContext(), {}));
    }
    run = load;
  }
  Values values;
  for (int i = 0; i < count; ++i) {
    llvm::Value* item = count == 1 ? run : builder.CreateExtractElement(run, i);
    values.push_back({this, from.item == Scalar::Bool ? builder.CreateIsNotNull(item) : item, from.item});
  }
  return values;
}

void Emitter::store(Pointer to, const Values& values, Access access) {
  llvm::IRBuilder<>& builder = builderOf(*this);
  llvm::Value* run = llvm::PoisonValue::get(typeOfRun(to, values.size()));
  for (size_t i = 0; i < values.size(); ++i) {
    const Value value = Operand(values[i]).like({this, nullptr, to.item});
    llvm::Value* item = (to.item == Scalar::Bool ? value.to(Scalar::U8) : value).raw;
    run = values.size() == 1 ? item : builder.CreateInsertElement(run, item, i);
  }
  annotate(*lowering_, builder.CreateAlignedStore(run, to.raw, llvm::Align(values.size() * bytesOf(to.item))), access);
}

Value Emitter::atomic(ir::Op op, Pointer to, Value value) {
  const auto operation = atomicOperation(op, value.type);
  return {this, builderOf(*this).CreateAtomicRMW(operation, to.raw, value.raw, {}, kRelaxed, lowering_->deviceScope),
          value.type};
}

Value Emitter::compareAndSwap(Pointer to, Value expected, Value desired) {
  llvm::IRBuilder<>& builder = builderOf(*this);
  llvm::Value* outcome =
      builder.CreateAtomicCmpXchg(to.raw, expected.raw, desired.raw, {}, kRelaxed, kRelaxed, lowering_->deviceScope);
  return {this, builder.CreateExtractValue(outcome, 0), expected.type};
}

void Emitter::fence() { builderOf(*this).CreateFence(llvm::AtomicOrdering::AcquireRelease, lowering_->deviceScope); }

}  // namespace pipec::codegen
