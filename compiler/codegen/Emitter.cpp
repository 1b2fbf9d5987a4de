// The builder's constants and control flow. Memory.cpp and Arithmetic.cpp hold the rest.
#include "compiler/codegen/Emitter.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/MDBuilder.h>

#include <utility>

#include "compiler/codegen/Lowering.h"
#include "runtime/machine/Stopper.h"

namespace pipec::codegen {
namespace {

llvm::BasicBlock* newBlock(llvm::IRBuilder<>& builder) {
  return llvm::BasicBlock::Create(builder.getContext(), "", builder.GetInsertBlock()->getParent());
}

/// Gives the conditional branch, or null if the condition is known.
llvm::BranchInst* emitBranch(Value condition, const std::function<void()>& then,
                             const std::function<void()>& otherwise) {
  if (const auto known = knownTruth(condition)) {
    *known ? then() : otherwise();
    return nullptr;
  }
  llvm::IRBuilder<>& builder = builderOf(condition);
  llvm::BasicBlock* const arms[] = {newBlock(builder), newBlock(builder)};
  llvm::BasicBlock* end = newBlock(builder);
  llvm::BranchInst* branch = builder.CreateCondBr(condition.raw, arms[0], arms[1]);
  for (llvm::BasicBlock* arm : arms) {
    builder.SetInsertPoint(arm);
    arm == arms[0] ? then() : otherwise();
    builder.CreateBr(end);
  }
  builder.SetInsertPoint(end);
  return branch;
}

}  // namespace

Emitter::Emitter(backend::Unit& unit, bool contract) : lowering_(std::make_unique<Lowering>(unit)) {
  llvm::FastMathFlags flags;
  flags.setAllowContract(contract);
  lowering_->builder.setFastMathFlags(flags);
}

Emitter::~Emitter() = default;

void Emitter::finish() { builderOf(*this).CreateRetVoid(); }

Value Emitter::isInterrupted() {
  return load(globalArray(Scalar::U64, parameter(0)), Access::Shared) == constant(Scalar::U64, rt::kInterrupted);
}

Value Emitter::constant(Scalar type, Word word) {
  llvm::Type* held = registerType(*this, type);
  const llvm::APInt bits(held->getScalarSizeInBits(), word, false, true);
  return {this, llvm::ConstantExpr::getBitCast(builderOf(*this).getInt(bits), held), type};
}

Values Emitter::assembly(const std::string& text, const Values& arguments, size_t results, bool hasEffects) {
  llvm::IRBuilder<>& builder = builderOf(*this);
  const auto words = [&](size_t count) { return std::vector<llvm::Type*>(count, builder.getInt32Ty()); };
  llvm::Type* result = results == 1 ? words(1)[0] : llvm::StructType::get(builder.getContext(), words(results));
  std::vector<llvm::StringRef> constraints(results, "=r");
  constraints.resize(results + arguments.size(), "r");
  std::vector<llvm::Value*> raw;
  for (const Value argument : arguments) raw.push_back(argument.raw);
  auto* signature = llvm::FunctionType::get(result, words(raw.size()), false);
  llvm::CallInst* call =
      builder.CreateCall(llvm::InlineAsm::get(signature, text, llvm::join(constraints, ","), hasEffects), raw);
  if (!hasEffects) call->setDoesNotAccessMemory();
  Values given;
  for (unsigned i = 0; i < results; ++i)
    given.push_back({this, results == 1 ? call : builder.CreateExtractValue(call, i), Scalar::U32});
  return given;
}

std::optional<bool> knownTruth(Value condition) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(condition.raw);
  return constant ? std::optional(constant->isOne()) : std::nullopt;
}

void Emitter::when(Value condition, const std::function<void()>& then) {
  emitBranch(condition, then, [] {});
}

void Emitter::rarely(Value condition, const std::function<void()>& then, const std::function<void()>& otherwise) {
  if (llvm::BranchInst* branch = emitBranch(condition, then, otherwise)) {
    branch->setMetadata(llvm::LLVMContext::MD_prof,
                        llvm::MDBuilder(branch->getContext()).createUnlikelyBranchWeights());
  }
}

void Emitter::branch(Value condition, const std::function<void()>& then, const std::function<void()>& otherwise) {
  emitBranch(condition, then, otherwise);
}

Values Emitter::choose(Value condition, const std::function<Values()>& then, const std::function<Values()>& otherwise) {
  std::optional<Vars> chosen;
  const auto assign = [&](const Values& values) { chosen ? chosen->set(values) : void(chosen.emplace(values)); };
  branch(condition, [&] { assign(then()); }, [&] { assign(otherwise()); });
  return chosen.value_or(Vars()).get();
}

void Emitter::repeat(const std::function<Value()>& body, Iterations iterations) {
  llvm::IRBuilder<>& builder = builderOf(*this);
  llvm::LLVMContext& context = builder.getContext();
  llvm::BasicBlock* start = newBlock(builder);
  builder.CreateBr(start);
  builder.SetInsertPoint(start);

  llvm::MDNode* const outer = lowering_->accessGroup;
  if (iterations == Iterations::Independent) lowering_->accessGroup = llvm::MDNode::getDistinct(context, {});
  const Value again = body();
  llvm::MDNode* const group = std::exchange(lowering_->accessGroup, outer);

  llvm::BasicBlock* end = newBlock(builder);
  llvm::BranchInst* latch = builder.CreateCondBr(again.raw, start, end);
  builder.SetInsertPoint(end);
  if (iterations == Iterations::Ordered) return;
  auto* parallel = llvm::MDNode::get(context, {llvm::MDString::get(context, "llvm.loop.parallel_accesses"), group});
  llvm::MDNode* identity = llvm::MDNode::getDistinct(context, {nullptr, parallel});
  identity->replaceOperandWith(0, identity);
  latch->setMetadata(llvm::LLVMContext::MD_loop, identity);
}

void Emitter::loop(Value first, Operand end, Operand step, const std::function<void(Value)>& body,
                   Iterations iterations) {
  when(first < end, [&] {
    const Var counter(first);
    const auto iteration = [&] {
      const Value index = counter.get();
      body(index);
      counter.set(index + step);
      return counter.get() < end;
    };
    repeat(iteration, iterations);
  });
}

void hintedLoop(Value count, const std::function<void(Value)>& body, Iterations iterations,
                llvm::ArrayRef<LoopHint> hints) {
  Emitter& k = *count.k;
  llvm::BasicBlock* latch = nullptr;
  const auto iteration = [&](Value index) {
    body(index);
    latch = builderOf(k).GetInsertBlock();
  };
  k.loop(k.constant(count.type, 0), count, 1, iteration, iterations);
  if (!latch) return;
  llvm::LLVMContext& context = latch->getContext();
  llvm::SmallVector<llvm::MDNode*> nodes;
  for (const auto& [name, value] : hints) {
    llvm::SmallVector<llvm::Metadata*, 2> parts{llvm::MDString::get(context, name)};
    if (value) parts.push_back(llvm::ConstantAsMetadata::get(value));
    nodes.push_back(llvm::MDNode::get(context, parts));
  }
  llvm::Instruction* branch = latch->getTerminator();
  branch->setMetadata(
      llvm::LLVMContext::MD_loop,
      llvm::makePostTransformationMetadata(context, branch->getMetadata(llvm::LLVMContext::MD_loop), {}, nodes));
}

void plainLoop(Value count, const std::function<void(Value)>& body) {
  // NVIDIA's assembler hears only of the second.
  hintedLoop(count, body, Iterations::Ordered, {{"llvm.loop.disable_nonforced"}, {"llvm.loop.unroll.disable"}});
}

}  // namespace pipec::codegen
