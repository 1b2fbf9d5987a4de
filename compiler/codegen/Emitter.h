// The typed builder that all kernels are written in. A C++ loop around it unrolls; `loop` runs on the device.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "compiler/backend/Unit.h"
#include "compiler/codegen/Value.h"
#include "compiler/ir/Module.h"

namespace llvm {
class Type;
}

namespace pipec::codegen {

enum class Access : uint8_t {
  Plain,
  Constant,   ///< Nothing writes it during this kernel.
  Once,       ///< The same, and it should not displace other data from the cache.
  Shared,     ///< Other blocks use it during this kernel: atomic, relaxed, at the scope of the device.
  Acquiring,  ///< The same for a load, after which the thread sees all that came before the fence of whoever stored it.
};

enum class Iterations : uint8_t {
  Ordered,
  Independent,  ///< No iteration touches memory that another writes, so they may be vectorised.
};

struct Lowering;

/// Builds one kernel. Subclasses supply what differs between machines.
class Emitter {
 public:
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;
  virtual ~Emitter();

  /// Ends the kernel.
  virtual void finish();

  /// A word from the launch, as an `i64`. The frame's address is number 0.
  virtual Value parameter(uint32_t number) = 0;
  /// As `i64`s.
  virtual Value block() = 0;
  virtual Value blocks() = 0;
  /// In its block, as a `u32`.
  virtual Value thread() { return u32(0); }
  /// How many threads reach memory together.
  virtual int64_t warpSize() const { return 1; }
  /// Lets others run while waiting for another block.
  virtual void pause() = 0;
  /// Whether `heedInterrupt` does anything.
  virtual bool heedsInterrupts() const { return false; }
  /// Leaves the kernel if the run has been interrupted. Code that may run for long calls it now and then.
  virtual void heedInterrupt() {}
  /// The same address. A GPU's optimiser would otherwise keep every term that it was made from in registers.
  virtual Pointer settled(Pointer address) { return address; }
  /// Whether the address of a load need not be a multiple of its size.
  virtual bool loadsUnaligned() const { return false; }
  /// The symbol of a function of C's maths library.
  virtual std::string mathsFunction(const std::string& name) const { return name; }
  /// Whether there is no run, and so no frame in which to report a failed check. `trap` ends the kernel then.
  virtual bool trapsOnFailure() const { return false; }
  virtual void trap() {}
  /// Whether the machine's maths library also has `rsqrt`.
  virtual bool hasRsqrt() const { return false; }

  Value constant(Scalar type, Word word);
  Value boolean(bool value) { return constant(Scalar::Bool, value ? 1 : 0); }
  Value i64(int64_t value) { return constant(Scalar::I64, static_cast<Word>(value)); }
  Value u32(uint32_t value) { return constant(Scalar::U32, value); }

  void when(Value condition, const std::function<void()>& then);
  /// The same, out of the way of the usual path.
  void rarely(Value condition, const std::function<void()>& then, const std::function<void()>& otherwise = [] {});
  Values choose(Value condition, const std::function<Values()>& then, const std::function<Values()>& otherwise);
  void branch(Value condition, const std::function<void()>& then, const std::function<void()>& otherwise);
  /// Runs the body, and again for as long as it gives true.
  virtual void repeat(const std::function<Value()>& body, Iterations iterations = Iterations::Ordered);
  /// From `first` up to but not including `end`.
  void loop(Value first, Operand end, Operand step, const std::function<void(Value)>& body,
            Iterations iterations = Iterations::Ordered);

  Pointer globalArray(Scalar item, Value address);
  Pointer localArray(Scalar item, int64_t count);
  FieldArrays localTable(const Values& like, int64_t count);
  Pointer constantArray(const ir::LookupTable& table);

  Value load(Pointer from, Access access = Access::Plain) { return load(from, 1, access)[0]; }
  void store(Pointer to, Value value, Access access = Access::Plain) { store(to, Values{value}, access); }
  /// One access to a power of two of items, aligned to their total size.
  Values load(Pointer from, int count, Access access);
  void store(Pointer to, const Values& values, Access access = Access::Plain);

  /// Runs assembly whose operands are so many results and then the arguments, all `u32`s.
  Values assembly(const std::string& text, const Values& arguments, size_t results, bool hasEffects);

  /// Relaxed, at the scope of the device. They give the old value. `op` is add, min, max, and, or or xor.
  Value atomic(ir::Op op, Pointer to, Value value);
  Value compareAndSwap(Pointer to, Value expected, Value desired);
  /// Acquires and releases, at the scope of the device.
  void fence();

  /// The LLVM side, for the few files that include Lowering.h.
  Lowering& lowering() const { return *lowering_; }

 protected:
  /// With `contract`, a float product and a sum may round once.
  Emitter(backend::Unit& unit, bool contract);

  virtual llvm::Value* loadOnce(Pointer from, llvm::Type* type);
  Value isInterrupted();

 private:
  std::unique_ptr<Lowering> lowering_;
};

/// From 0 up to `count`, in a loop that is too rare or too short to repay vectorising or unrolling.
void plainLoop(Value count, const std::function<void(Value)>& body);

/// An operation of the IR, with a result of that type.
Value compute(ir::Op op, Scalar type, const Values& operands);

/// The value of a `bool` that is a constant.
std::optional<bool> knownTruth(Value condition);

}  // namespace pipec::codegen
