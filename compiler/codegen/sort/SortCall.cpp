#include "compiler/codegen/sort/SortCall.h"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/FunctionComparator.h>

#include "compiler/codegen/cpu/CpuEmitter.h"

namespace pipec::codegen {

using Field = rt::BufferField::Kind;

FieldArrays SortScope::table(const ArrayArguments& array) const {
  const Values like = order.blank();
  FieldArrays table;
  for (size_t i = 0; i < like.size(); ++i)
    table.fields.push_back(k.globalArray(like[i].type, (*this)[array.addresses[i]]));
  return table;
}

InputItems SortScope::source(const ArrayArguments& array) const {
  InputItems source{table(array), {}};
  for (const plan::Argument stride : array.strides) source.strides.push_back((*this)[stride]);
  return source;
}

SortCall::SortCall(const SortJob& job, const std::string& role)
    : job_(job),
      name_("pipe_" + role + "_" + std::to_string(job.out.plan.kernels.size())),
      arguments_(job.arguments),
      bound_(pass(job.bound)) {}

plan::Argument SortCall::addressOf(rt::Buffer buffer) {
  return arguments_.pass(rt::BufferField{Field::Address, buffer});
}

ArrayArguments SortCall::pass(const Buffers& array) {
  ArrayArguments passed;
  for (const rt::Buffer column : array) {
    passed.addresses.push_back(addressOf(column));
    passed.strides.push_back(arguments_.pass(rt::BufferField{Field::Stride, column}));
  }
  return passed;
}

void SortCall::generate(const GpuBlock& block, const std::function<void(GpuEmitter&, const SortScope&)>& body) {
  passed_ = arguments_.take();
  const std::unique_ptr<GpuEmitter> k =
      block.machine(job_.unit, {name_, static_cast<uint32_t>(passed_.size()), block.threads, block.perMultiprocessor,
                                job_.settings.tuning.pauseNanoseconds, job_.settings.fastMath,
                                /*takesFewerThreads=*/false, block.isForLongArrays});
  body(*k, begin(*k));
  k->finish();
  declare(block.threads, k->sharedBytes());
}

void SortCall::generateForCpu(const std::function<void(const SortScope&)>& body) {
  passed_ = arguments_.take();
  CpuEmitter k(job_.unit, name_, job_.settings.fastMath);
  body(begin(k));
  k.finish();
  declare(1, 0);
}

rt::Register SortCall::residency() const {
  const rt::Register blocks = job_.out.newRegister();
  job_.out.emit(rt::Residency{blocks, number_});
  return blocks;
}

SortScope SortCall::begin(Emitter& k) const {
  Evaluator scope(k, job_.module, Access::Constant);
  scope.run(job_.prologue);
  const Value bound = argumentOf(k, bound_);
  return {k, Order(scope, job_.sort), job_.lengthIsOnDevice ? max(min(scope[job_.sort.length], bound), 0) : bound};
}

/// Sorts of one shape and order come out as the same code. It costs little to generate and much to compile, so an
/// earlier twin takes the new kernel's place.
void SortCall::declare(int64_t threads, uint32_t sharedBytes) {
  std::vector<rt::Kernel>& kernels = job_.out.plan.kernels;
  const rt::Kernel kernel{name_, static_cast<uint32_t>(threads), sharedBytes, static_cast<uint32_t>(passed_.size())};
  const llvm::Module& code = *job_.unit.module;
  llvm::Function* function = code.getFunction(name_);
  for (number_ = 0; number_ < kernels.size(); ++number_) {
    const rt::Kernel& other = kernels[number_];
    if (other.threads != kernel.threads || other.sharedBytes != sharedBytes || other.arguments != kernel.arguments)
      continue;
    llvm::GlobalNumberState globals;
    if (llvm::FunctionComparator(function, code.getFunction(other.name), &globals).compare() == 0)
      return function->eraseFromParent();
  }
  kernels.push_back(kernel);
}

}  // namespace pipec::codegen
