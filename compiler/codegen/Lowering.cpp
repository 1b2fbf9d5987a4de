#include "compiler/codegen/Lowering.h"

namespace pipec::codegen {

llvm::Function* Lowering::begin(const std::string& name, llvm::ArrayRef<llvm::Type*> parameters, llvm::Type* result) {
  auto* type = llvm::FunctionType::get(result ? result : builder.getVoidTy(), parameters, false);
  auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
  function->setDoesNotThrow();
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", function));
  return function;
}

llvm::CallInst* Lowering::call(const std::string& name, llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  return builder.CreateCall(module.getOrInsertFunction(name, llvm::FunctionType::get(result, types, false)), arguments);
}

llvm::Type* registerType(Emitter& k, Scalar type) {
  if (type == Scalar::F32) return builderOf(k).getFloatTy();
  if (type == Scalar::F64) return builderOf(k).getDoubleTy();
  return builderOf(k).getIntNTy(type == Scalar::Bool ? 1 : 8 * bytesOf(type));
}

llvm::Type* memoryType(Emitter& k, Scalar type) { return registerType(k, type == Scalar::Bool ? Scalar::U8 : type); }

llvm::Value* allocate(Emitter& k, llvm::Type* type) {
  llvm::BasicBlock& entry = builderOf(k).GetInsertBlock()->getParent()->getEntryBlock();
  return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

}  // namespace pipec::codegen
