#include <fmt/format.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <map>

#include "compiler/codegen/Lowering.h"
#include "compiler/codegen/gpu/GpuEmitter.h"

namespace pipec::codegen {
namespace {

namespace Intrinsic = llvm::Intrinsic;

constexpr unsigned kGlobalSpace = 1;
constexpr unsigned kSharedSpace = 3;
constexpr uint32_t kAllLanes = ~0U;
constexpr int kFirstWithHalves = 80;
constexpr int kFirstWithReductions = 80;
constexpr int kFirstWithBulkCopies = 90;
constexpr int kFirstWithDependentLaunch = 90;

/// Zero for the simulator.
int archOf(const backend::Unit& unit) {
  int arch = 0;
  if (llvm::StringRef name = unit.machine->getTargetCPU(); name.consume_front("sm_")) name.getAsInteger(10, arch);
  return arch;
}

class NvptxEmitter final : public GpuEmitter {
 public:
  NvptxEmitter(backend::Unit& unit, const GpuKernelOptions& options)
      : GpuEmitter(unit, options),
        b_(builderOf(*this)),
        pauseNanoseconds_(options.pauseNanoseconds),
        arch_(archOf(unit)) {
    lowering().globalSpace = kGlobalSpace;
    lowering().hasHalves = arch_ >= kFirstWithHalves;
    lowering().inlinesMaths = true;
    lowering().deviceScope = b_.getContext().getOrInsertSyncScopeID("device");
    options.resultWords > 0 ? beginFunction(options) : beginKernel(options, startsEarly(unit));
  }

  Value parameter(uint32_t number) override {
    return isKernel() ? Value{this, function_->getArg(number), Scalar::I64} : wordAt(kFirstWord + number);
  }
  bool trapsOnFailure() const override { return !isKernel(); }
  void trap() override { call(Intrinsic::trap, {}); }
  Value block() override { return call(Intrinsic::nvvm_read_ptx_sreg_ctaid_x, {}).to(Scalar::I64); }
  Value blocks() override { return call(Intrinsic::nvvm_read_ptx_sreg_nctaid_x, {}).to(Scalar::I64); }
  std::string mathsFunction(const std::string& name) const override { return "__nv_" + name; }
  bool hasRsqrt() const override { return true; }

  Value thread() override {
    if (!isKernel()) return wordAt(kThreadWord);
    const Value index = call(Intrinsic::nvvm_read_ptx_sreg_tid_x, {});
    llvm::cast<llvm::CallInst>(index.raw)->addRangeRetAttr({llvm::APInt(32, 0), llvm::APInt(32, threads())});
    return index;
  }

  void pause() override {
    if (pauseNanoseconds_ > 0) call(Intrinsic::nvvm_nanosleep, {u32(pauseNanoseconds_)});
  }

  void barrier() override {
    if (!isKernel() && threads() == kWarpSize) return syncWarp();
    call(Intrinsic::nvvm_barrier_cta_sync_aligned_all, {u32(0)});
  }
  void syncWarp() override { call(Intrinsic::nvvm_bar_warp_sync, {u32(kAllLanes)}); }
  Value ballot(Value vote) override { return call(Intrinsic::nvvm_vote_ballot_sync, {u32(kAllLanes), vote}); }

  /// `match.any` takes longer for each different key. From this text ptxas gets the bits' predicates in one instruction
  /// and needs under three more for each; from what LLVM makes of the same in IR, it needs six.
  Value lanesMatching(Value key, int bits) override {
    std::string text = "{ .reg .pred p; .reg .b32 t, v<2>; mov.b32 $0, -1;";
    for (int bit = 0; bit < bits; ++bit) {
      text += fmt::format(
          " and.b32 t, $1, {0}; setp.ne.b32 p, t, 0; vote.sync.ballot.b32 v{1}, p, -1;"
          " @!p not.b32 v{1}, v{1};",
          1U << bit, bit % 2);
      // 0x80 is the truth table of a three-way `and`.
      if (bit % 2 == 1 || bit == bits - 1) text += fmt::format(" lop3.b32 $0, $0, v0, v{}, 0x80;", bit % 2);
    }
    auto* signature = llvm::FunctionType::get(b_.getInt32Ty(), {b_.getInt32Ty()}, false);
    return {this, b_.CreateCall(llvm::InlineAsm::get(signature, text + " }", "=&r,r", true), {key.raw}), Scalar::U32};
  }

  std::optional<Value> reduceLanes(ir::Op op, Value own) override {
    using enum ir::Op;
    const bool isSigned = own.type == Scalar::I32;
    const std::map<ir::Op, Intrinsic::ID> instructions{
        {Add, Intrinsic::nvvm_redux_sync_add},
        {And, Intrinsic::nvvm_redux_sync_and},
        {Or, Intrinsic::nvvm_redux_sync_or},
        {Xor, Intrinsic::nvvm_redux_sync_xor},
        {Min, isSigned ? Intrinsic::nvvm_redux_sync_min : Intrinsic::nvvm_redux_sync_umin},
        {Max, isSigned ? Intrinsic::nvvm_redux_sync_max : Intrinsic::nvvm_redux_sync_umax}};
    if (arch_ < kFirstWithReductions || !instructions.contains(op) || (!isSigned && own.type != Scalar::U32))
      return std::nullopt;
    return call(instructions.at(op), {own, u32(kAllLanes)}, own.type);
  }

  void prefetch(Pointer from, Value bytes) override {
    if (arch_ < kFirstWithBulkCopies) return;
    auto* signature = llvm::FunctionType::get(b_.getVoidTy(), {b_.getInt64Ty(), b_.getInt32Ty()}, false);
    b_.CreateCall(llvm::InlineAsm::get(signature, "cp.async.bulk.prefetch.L2.global [$0], $1;", "l,r", true),
                  {(from.address() & -kVectorBytes).raw, bytes.raw});
  }

  Value opaque(Value word) override {
    auto* signature = llvm::FunctionType::get(word.raw->getType(), {word.raw->getType()}, false);
    auto* move = bytesOf(word.type) == sizeof(Word) ? llvm::InlineAsm::get(signature, "mov.b64 $0, $1;", "=l,l", false)
                                                    : llvm::InlineAsm::get(signature, "mov.b32 $0, $1;", "=r,r", false);
    return {this, b_.CreateCall(move, {word.raw}), word.type};
  }

  Value cycles() override { return call(Intrinsic::nvvm_read_ptx_sreg_clock64, {}, Scalar::I64); }

  void runKernel(const std::string& name, Pointer parameters, Value block, Value blocks, Value threads) override {
    llvm::ValueToValueMapTy unused;
    llvm::Function* copy = llvm::CloneFunction(lowering().module.getFunction(name), unused);
    std::vector<llvm::Value*> arguments;
    for (size_t i = 0; i < copy->arg_size(); ++i) arguments.push_back(load(parameters + static_cast<int64_t>(i)).raw);
    const std::map<Intrinsic::ID, Value> numbers{{Intrinsic::nvvm_read_ptx_sreg_ctaid_x, block.to(Scalar::U32)},
                                                 {Intrinsic::nvvm_read_ptx_sreg_nctaid_x, blocks.to(Scalar::U32)},
                                                 {Intrinsic::nvvm_read_ptx_sreg_tid_x, thread()},
                                                 {Intrinsic::nvvm_read_ptx_sreg_clock64, i64(0)}};
    // The copy's blocks move here, so it may use this kernel's values.
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(copy))) {
      // What it only reads, an earlier job may have written.
      instruction.setMetadata(llvm::LLVMContext::MD_invariant_load, nullptr);
      const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
      const Intrinsic::ID id = intrinsic ? intrinsic->getIntrinsicID() : Intrinsic::not_intrinsic;
      if (id == Intrinsic::nvvm_barrier_cta_sync_aligned_all) {
        llvm::IRBuilder<>(&instruction)
            .CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_count, {}, {u32(1).raw, threads.raw});
      } else if (numbers.contains(id)) {
        instruction.replaceAllUsesWith(numbers.at(id).raw);
      } else if (id != Intrinsic::nvvm_griddepcontrol_wait && id != Intrinsic::nvvm_griddepcontrol_launch_dependents) {
        continue;
      }
      instruction.eraseFromParent();
    }
    splice(*copy, arguments);
  }

  Pointer settled(Pointer address) override {
    const bool isGlobal = address.raw->getType()->getPointerAddressSpace() == kGlobalSpace;
    return isGlobal ? globalArray(address.item, opaque(address.address())) : address;
  }

 private:
  /// The parameters of a device function.
  enum : uint8_t { kThreadWord, kSharedWord, kFirstWord };

  void beginKernel(const GpuKernelOptions& options, bool startsEarly) {
    function_ = begin(options, std::vector<llvm::Type*>(options.arguments + 1, b_.getInt64Ty()));
    function_->setCallingConv(llvm::CallingConv::PTX_Kernel);
    function_->addFnAttr(options.takesFewerThreads ? "nvvm.maxntid" : "nvvm.reqntid", std::to_string(options.threads));
    if (options.blocksPerMultiprocessor > 0)
      function_->addFnAttr("nvvm.minctasm", std::to_string(options.blocksPerMultiprocessor));
    if (startsEarly) awaitEarlierWork();
  }

  void beginFunction(const GpuKernelOptions& options) {
    function_ =
        lowering().begin(options.name, std::vector<llvm::Type*>(kFirstWord + options.arguments, b_.getInt32Ty()),
                         llvm::ArrayType::get(b_.getInt32Ty(), options.resultWords));
    function_->getArg(kThreadWord)
        ->addAttr(llvm::Attribute::get(b_.getContext(), llvm::Attribute::Range,
                                       llvm::ConstantRange(llvm::APInt(32, 0), llvm::APInt(32, threads()))));
  }

  bool isKernel() const { return function_->getCallingConv() == llvm::CallingConv::PTX_Kernel; }
  Value wordAt(unsigned parameter) { return {this, function_->getArg(parameter), Scalar::U32}; }

  /// Only then may the next kernel start, so that no more than one is ever waiting. A read-only load is not ordered by
  /// the wait, but cannot overtake a branch that neither compiler can see through.
  void awaitEarlierWork() {
    call(Intrinsic::nvvm_griddepcontrol_wait, {});
    call(Intrinsic::nvvm_griddepcontrol_launch_dependents, {});
    rarely(cycles() == -1, [&] { call(Intrinsic::nvvm_exit, {}); });
  }

  /// Moves the function's blocks to this place.
  void splice(llvm::Function& function, llvm::ArrayRef<llvm::Value*> arguments) {
    for (auto [parameter, argument] : llvm::zip_equal(function.args(), arguments))
      parameter.replaceAllUsesWith(argument);
    llvm::BasicBlock* after = llvm::BasicBlock::Create(b_.getContext(), "", function_);
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
      if (llvm::isa<llvm::AllocaInst>(instruction)) instruction.moveBefore(function_->getEntryBlock().begin());
      if (llvm::isa<llvm::ReturnInst>(instruction))
        llvm::ReplaceInstWithInst(&instruction, llvm::BranchInst::Create(after));
    }
    b_.CreateBr(&function.getEntryBlock());
    function_->splice(after->getIterator(), &function);
    function.eraseFromParent();
    b_.SetInsertPoint(after);
  }

  Value call(Intrinsic::ID id, const Values& arguments, Scalar type = Scalar::U32) {
    llvm::SmallVector<llvm::Value*> raw;
    for (const Value argument : arguments) raw.push_back(argument.raw);
    return {this, b_.CreateIntrinsic(id, llvm::ArrayRef<llvm::Type*>(), raw), type};
  }

  Values shuffleWords(Shuffle kind, const Values& words, Value operand) override {
    constexpr Intrinsic::ID kByKind[] = {Intrinsic::nvvm_shfl_sync_idx_i32, Intrinsic::nvvm_shfl_sync_up_i32,
                                         Intrinsic::nvvm_shfl_sync_bfly_i32, Intrinsic::nvvm_shfl_sync_idx_i32};
    // The farthest lane, and above it the bits of a lane's number that the shuffle keeps.
    Value limits = u32(kind == Shuffle::Up ? 0 : kWarpSize - 1);
    if (kind == Shuffle::Middle) {
      limits = limits | ((u32(kWarpSize) - (operand * 2)) << 8);
      operand = operand - 1;
    }
    Values shuffled;
    for (const Value word : words) {
      shuffled.push_back(call(kByKind[static_cast<size_t>(kind)], {u32(kAllLanes), word, operand, limits}));
    }
    return shuffled;
  }

  Pointer sharedMemory() override {
    if (!isKernel()) {
      // It must be aligned, and saying so lets neighbouring accesses join.
      const Value address = wordAt(kSharedWord) & -kVectorBytes;
      return {this, b_.CreateIntToPtr(address.raw, b_.getPtrTy(kSharedSpace)), Scalar::U8};
    }
    llvm::Module& module = lowering().module;
    constexpr llvm::StringLiteral kName = "pipe_shared";
    llvm::GlobalVariable* memory = module.getNamedGlobal(kName);
    if (!memory) {
      memory =
          new llvm::GlobalVariable(llvm::ArrayType::get(b_.getInt8Ty(), 0), false, llvm::GlobalValue::ExternalLinkage,
                                   nullptr, kName, llvm::GlobalValue::NotThreadLocal, kSharedSpace);
      memory->setAlignment(llvm::Align(kVectorBytes));
      module.insertGlobalVariable(memory);
    }
    return {this, memory, Scalar::U8};
  }

  /// LLVM has no way to ask for the cache operator `cs`.
  llvm::Value* loadOnce(Pointer from, llvm::Type* type) override {
    const auto bits = static_cast<unsigned>(type->getPrimitiveSizeInBits().getFixedValue());
    const auto assembly = [&](llvm::Type* result, const std::string& text, const std::string& outputs) {
      auto* signature = llvm::FunctionType::get(result, {from.raw->getType()}, false);
      return b_.CreateCall(llvm::InlineAsm::get(signature, "ld.global.cs." + text, outputs + ",l", false), {from.raw});
    };
    if (bits == 128) {
      llvm::Value* pair =
          assembly(llvm::StructType::get(b_.getInt64Ty(), b_.getInt64Ty()), "v2.b64 {$0, $1}, [$2];", "=l,=l");
      llvm::Value* vector = llvm::PoisonValue::get(llvm::FixedVectorType::get(b_.getInt64Ty(), 2));
      for (const unsigned half : {0U, 1U})
        vector = b_.CreateInsertElement(vector, b_.CreateExtractValue(pair, half), half);
      return b_.CreateBitCast(vector, type);
    }
    const std::string text = "u" + std::to_string(bits) + " $0, [$1];";
    llvm::Value* word = bits == 64 ? assembly(b_.getInt64Ty(), text, "=l") : assembly(b_.getInt32Ty(), text, "=r");
    return b_.CreateBitCast(b_.CreateTrunc(word, b_.getIntNTy(bits)), type);
  }

  llvm::IRBuilder<>& b_;
  llvm::Function* function_ = nullptr;
  int64_t pauseNanoseconds_;
  int arch_;
};

}  // namespace

bool startsEarly(const backend::Unit& unit) { return archOf(unit) >= kFirstWithDependentLaunch; }

std::unique_ptr<GpuEmitter> makeNvptxEmitter(backend::Unit& unit, const GpuKernelOptions& options) {
  return std::make_unique<NvptxEmitter>(unit, options);
}

}  // namespace pipec::codegen
