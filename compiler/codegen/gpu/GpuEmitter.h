// The thread operations of a GPU. NVPTX and the simulator each implement these, and share all the rest.
#pragma once

#include <memory>

#include "compiler/codegen/Emitter.h"

namespace llvm {
class Function;
}  // namespace llvm

namespace pipec::codegen {

constexpr int kWarpSize = 32;
constexpr int64_t kMostThreads = 1024;  ///< Of a block.
constexpr int64_t kRegisterBytes = 4;
constexpr int64_t kVectorBytes = 16;  ///< Of the widest load or store, which must be aligned to its size.

/// Which lane a shuffle reads, given its operand.
enum class Shuffle : uint8_t {
  Lane,
  Up,  ///< That many lanes below. Lanes with none get an unspecified value.
  Xor,
  Middle,  ///< In each aligned group of twice that many lanes, a power of two, the last of the lower half.
};

struct GpuKernelOptions {
  std::string name;
  uint32_t arguments = 0;  ///< Not counting the frame.
  int64_t threads = kWarpSize;
  int64_t blocksPerMultiprocessor = 0;  ///< Registers are limited so that this many fit; zero for any.
  int64_t pauseNanoseconds = 0;
  bool contract = false;
  bool takesFewerThreads = false;  ///< Whether `threads` is only the most that a block can have.
  bool isForLongArrays = false;    ///< Whether short rounds of a loop never launch it.
  /// Makes it a device function that gives so many 32-bit words, and that `threads` call together, be they a block, a
  /// warp or one. It takes the thread's number among those, the address of their shared memory, and then `arguments`
  /// such words.
  uint32_t resultWords = 0;
};

struct KernelTraits {
  int64_t instructions;
  bool takesFewerThreads, isForLongArrays;
};

/// Of a kernel that has been generated.
KernelTraits kernelTraits(const backend::Unit& unit, const std::string& name);

/// Every lane of the warp must reach a warp operation, and every thread of the block a barrier.
class GpuEmitter : public Emitter {
 public:
  int64_t threads() const { return threads_; }
  int64_t warps() const { return threads_ / kWarpSize; }

  int64_t warpSize() const final { return kWarpSize; }

  /// As `u32`s.
  Value thread() override = 0;
  Value lane() { return thread() % kWarpSize; }
  Value warp() { return thread() / kWarpSize; }

  /// Each also orders the memory accesses of the threads that take part.
  virtual void barrier() = 0;
  virtual void syncWarp() = 0;
  /// A `u32` with bit n set if lane n's vote is true.
  virtual Value ballot(Value vote) = 0;
  /// A mask of the lanes whose `u32` keys agree with this one's in the low `bits` bits.
  virtual Value lanesMatching(Value key, int bits);
  /// The operation on all the lanes' values, if the machine has an instruction for that.
  virtual std::optional<Value> reduceLanes(ir::Op /*op*/, Value /*own*/) { return std::nullopt; }
  /// Ends a device function, in place of `finish`.
  void giveBack(const Values& words);
  /// Asks for `bytes`, a `u32` multiple of 16, to be brought into the device's cache. Any one thread may call.
  virtual void prefetch(Pointer /*from*/, Value /*bytes*/) {}
  /// The same integer of 32 or 64 bits, in a register, with nothing known about it to the optimiser.
  virtual Value opaque(Value word) { return word; }
  /// A clock of the thread's multiprocessor, as an `i64`.
  virtual Value cycles() = 0;
  /// Runs another kernel of the unit as one block of a launch. The block's first `threads`, a `u32`, must all call.
  /// Its parameters and its own memory are in this block's shared memory, the latter at the start.
  virtual void runKernel(const std::string& name, Pointer parameters, Value block, Value blocks, Value threads) = 0;
  /// `operand` is a `u32`.
  Values shuffle(Shuffle kind, const Values& values, Value operand) {
    return fromHalfWords(values, shuffleWords(kind, toHalfWords(values), operand));
  }

  /// Shared memory for the rest of the kernel, 16-byte aligned and not initialised.
  Pointer sharedArray(Scalar item, int64_t count);
  FieldArrays sharedTable(const Values& like, int64_t count);
  uint32_t sharedBytes() const { return sharedBytes_; }

 protected:
  GpuEmitter(backend::Unit& unit, const GpuKernelOptions& options)
      : Emitter(unit, options.contract), threads_(options.threads) {}

  /// Starts the kernel's function.
  llvm::Function* begin(const GpuKernelOptions& options, llvm::ArrayRef<llvm::Type*> parameters);

  virtual Values shuffleWords(Shuffle kind, const Values& words, Value operand) = 0;
  /// The block's shared memory as bytes, in a form that is valid throughout the kernel.
  virtual Pointer sharedMemory() = 0;

 private:
  int64_t threads_;
  uint32_t sharedBytes_ = 0;
};

/// The most shared memory that a block can have.
int64_t sharedBytesLimit(const backend::Unit& unit);

/// Whether its kernels wait for earlier work themselves, as `rt::Kernel::waitsItself` says.
bool startsEarly(const backend::Unit& unit);

using GpuMachine = std::unique_ptr<GpuEmitter> (*)(backend::Unit& unit, const GpuKernelOptions& options);

std::unique_ptr<GpuEmitter> makeNvptxEmitter(backend::Unit& unit, const GpuKernelOptions& options);
std::unique_ptr<GpuEmitter> makeSimEmitter(backend::Unit& unit, const GpuKernelOptions& options);

}  // namespace pipec::codegen
