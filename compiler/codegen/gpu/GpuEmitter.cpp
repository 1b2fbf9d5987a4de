#include "compiler/codegen/gpu/GpuEmitter.h"

#include <llvm/Target/TargetMachine.h>

#include "compiler/codegen/Lowering.h"

namespace pipec::codegen {
namespace {

constexpr llvm::StringLiteral kTakesFewerThreads = "pipe-fewer-threads", kIsForLongArrays = "pipe-long-arrays";

}  // namespace

llvm::Function* GpuEmitter::begin(const GpuKernelOptions& options, llvm::ArrayRef<llvm::Type*> parameters) {
  llvm::Function* function = lowering().begin(options.name, parameters);
  if (options.takesFewerThreads) function->addFnAttr(kTakesFewerThreads);
  if (options.isForLongArrays) function->addFnAttr(kIsForLongArrays);
  return function;
}

void GpuEmitter::giveBack(const Values& words) {
  llvm::IRBuilder<>& builder = builderOf(*this);
  llvm::Value* all = llvm::PoisonValue::get(builder.getCurrentFunctionReturnType());
  for (const auto [i, word] : llvm::enumerate(words)) all = builder.CreateInsertValue(all, word.raw, i);
  builder.CreateRet(all);
}

KernelTraits kernelTraits(const backend::Unit& unit, const std::string& name) {
  const llvm::Function& function = *unit.module->getFunction(name);
  return {function.getInstructionCount(), function.hasFnAttribute(kTakesFewerThreads),
          function.hasFnAttribute(kIsForLongArrays)};
}

Value GpuEmitter::lanesMatching(Value key, int bits) {
  Value lanes = u32(~0U);
  for (int bit = 0; bit < bits; ++bit) {
    const Value set = (key & (int64_t{1} << bit)) != 0;
    const Value votes = ballot(set);
    lanes = lanes & select(set, votes, votes ^ -1);
  }
  return lanes;
}

Pointer GpuEmitter::sharedArray(Scalar item, int64_t count) {
  const Pointer array = (sharedMemory() + sharedBytes_).as(item);
  sharedBytes_ += ((count * bytesOf(item)) + kVectorBytes - 1) / kVectorBytes * kVectorBytes;
  return array;
}

FieldArrays GpuEmitter::sharedTable(const Values& like, int64_t count) {
  FieldArrays table;
  for (const Value field : like) table.fields.push_back(sharedArray(field.type, count));
  return table;
}

int64_t sharedBytesLimit(const backend::Unit& unit) {
  const llvm::StringRef processor = unit.machine->getTargetCPU();
  if (processor == "sm_75") return 64 << 10;
  // The simulator stands for an H100.
  const bool isLarge = processor == "sm_90" || processor == "sm_100" || !processor.starts_with("sm_");
  return isLarge ? 227 << 10 : 99 << 10;
}

}  // namespace pipec::codegen
