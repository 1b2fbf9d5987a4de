#include "compiler/codegen/resident/Coroutine.h"

#include "compiler/codegen/Lowering.h"

namespace pipec::codegen {

Coroutine::Coroutine(Value entry)
    : k_(*entry.k), end_(newBlock()), entries_(builderOf(k_).CreateSwitch(entry.raw, end_)) {
  builderOf(k_).SetInsertPoint(newBlock());
}

void Coroutine::enter(int64_t number) const {
  llvm::BasicBlock* entry = newBlock();
  entries_->addCase(builderOf(k_).getInt64(number), entry);
  goOnIn(entry);
}

void Coroutine::leave() const {
  builderOf(k_).CreateBr(end_);
  builderOf(k_).SetInsertPoint(newBlock());
}

void Coroutine::end() const { goOnIn(end_); }

llvm::BasicBlock* Coroutine::newBlock() const {
  return llvm::BasicBlock::Create(builderOf(k_).getContext(), "", builderOf(k_).GetInsertBlock()->getParent());
}

void Coroutine::goOnIn(llvm::BasicBlock* block) const {
  builderOf(k_).CreateBr(block);
  builderOf(k_).SetInsertPoint(block);
}

}  // namespace pipec::codegen
