// Builds a `host::SimKernel`, whose thread operations are calls into the simulator.
#include <algorithm>
#include <cstddef>

#include "compiler/codegen/Lowering.h"
#include "compiler/codegen/gpu/GpuEmitter.h"
#include "compiler/devices/host/Abi.h"

namespace pipec::codegen {
namespace {

using host::SimThread;

class SimEmitter final : public GpuEmitter {
 public:
  SimEmitter(backend::Unit& unit, const GpuKernelOptions& options) : GpuEmitter(unit, options), b_(builderOf(*this)) {
    llvm::Function* function = begin(options, {b_.getPtrTy(), b_.getPtrTy()});
    parameters_ = {this, function->getArg(0), Scalar::I64};
    self_ = {this, function->getArg(1), Scalar::U8};
    shared_ = globalArray(Scalar::U8, field(offsetof(SimThread, shared), Scalar::U64));
    exchange_ = localArray(Scalar::U32, host::kMaxShuffleWords);
  }

  Value parameter(uint32_t number) override { return load(parameters_ + number, Access::Constant); }
  Value thread() override { return field(offsetof(SimThread, thread), Scalar::U32); }
  Value block() override { return field(offsetof(SimThread, block), Scalar::U32).to(Scalar::I64); }
  Value blocks() override { return field(offsetof(SimThread, blocks), Scalar::U32).to(Scalar::I64); }

  void pause() override { lowering().call("pipecSimPause", b_.getVoidTy(), {self_.raw}); }
  void barrier() override { lowering().call("pipecSimBarrier", b_.getVoidTy(), {self_.raw}); }
  void syncWarp() override { exchange(0, u32(0)); }

  /// Fast enough that tests come to a resident kernel's deadline.
  Value cycles() override {
    const Pointer clock = placeOf(offsetof(SimThread, cycles), Scalar::I64);
    store(clock, load(clock) + (1 << 20));
    return load(clock);
  }

  void runKernel(const std::string& name, Pointer parameters, Value block, Value blocks, Value threads) override {
    const Pointer grid = placeOf(offsetof(SimThread, block), Scalar::U32);
    const auto pose = [&](const Values& numbers) {
      for (const auto [i, number] : llvm::enumerate(numbers))
        store(grid + static_cast<int64_t>(i), number.to(Scalar::U32));
    };
    const Values own{this->block(), this->blocks(), u32(0)};
    pose({block, blocks, threads});
    b_.CreateCall(lowering().module.getFunction(name), {parameters.raw, self_.raw});
    pose(own);
  }

  /// A thread cannot leave while others may wait for it. It hands over to the simulator, which abandons them all.
  void repeat(const std::function<Value()>& body, Iterations iterations) override {
    const auto round = [&] {
      rarely(isInterrupted(), [&] { pause(); });
      return body();
    };
    GpuEmitter::repeat(round, iterations);
  }

  Value ballot(Value vote) override {
    return {this, lowering().call("pipecSimBallot", b_.getInt32Ty(), {self_.raw, vote.to(Scalar::U32).raw}),
            Scalar::U32};
  }

 private:
  Pointer placeOf(size_t offset, Scalar type) const { return (self_ + static_cast<int64_t>(offset)).as(type); }
  Value field(size_t offset, Scalar type) { return load(placeOf(offset, type)); }

  void exchange(uint32_t count, Value from) {
    lowering().call("pipecSimShuffle", b_.getVoidTy(), {self_.raw, exchange_.raw, u32(count).raw, from.raw});
  }

  Values shuffleWords(Shuffle kind, const Values& words, Value operand) override {
    const Value byKind[] = {operand, lane() - operand, lane() ^ operand, (lane() & (operand * -2)) + operand - 1};
    Values shuffled;
    while (shuffled.size() < words.size()) {
      const auto count =
          static_cast<uint32_t>(std::min<size_t>(words.size() - shuffled.size(), host::kMaxShuffleWords));
      for (uint32_t i = 0; i < count; ++i) store(exchange_ + i, words[shuffled.size() + i]);
      exchange(count, byKind[static_cast<size_t>(kind)]);
      for (uint32_t i = 0; i < count; ++i) shuffled.push_back(load(exchange_ + i));
    }
    return shuffled;
  }

  Pointer sharedMemory() override { return shared_; }

  llvm::IRBuilder<>& b_;
  Pointer parameters_, self_, shared_, exchange_;
};

}  // namespace

std::unique_ptr<GpuEmitter> makeSimEmitter(backend::Unit& unit, const GpuKernelOptions& options) {
  return std::make_unique<SimEmitter>(unit, options);
}

}  // namespace pipec::codegen
