#include "compiler/codegen/cpu/CpuEmitter.h"

#include "compiler/codegen/Lowering.h"

namespace pipec::codegen {

CpuEmitter::CpuEmitter(backend::Unit& unit, const std::string& name, bool contract) : Emitter(unit, contract) {
  llvm::IRBuilder<>& builder = builderOf(*this);
  llvm::Function* function = lowering().begin(name, {builder.getPtrTy(), builder.getInt64Ty(), builder.getInt64Ty()});
  // LLVM otherwise keeps to half the width of AVX-512, which suits programs that vectorise only here and there.
  function->addFnAttr("prefer-vector-width", "512");
  parameters_ = {this, function->getArg(0), Scalar::I64};
  block_ = {this, function->getArg(1), Scalar::I64};
  blocks_ = {this, function->getArg(2), Scalar::I64};
}

void CpuEmitter::pause() {
  // The awaited block may have left.
  heedInterrupt();
  lowering().call("pipecCpuPause", builderOf(*this).getVoidTy(), {});
}

void CpuEmitter::heedInterrupt() {
  rarely(isInterrupted(), [&] {
    llvm::IRBuilder<>& builder = builderOf(*this);
    builder.CreateRetVoid();
    builder.SetInsertPoint(llvm::BasicBlock::Create(builder.getContext(), "", builder.GetInsertBlock()->getParent()));
  });
}

}  // namespace pipec::codegen
