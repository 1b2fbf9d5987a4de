// One of a sort's kernels, from its arguments to its launch.
#pragma once

#include <string>

#include "compiler/codegen/gpu/GpuEmitter.h"
#include "compiler/codegen/sort/Items.h"
#include "compiler/codegen/sort/SortJob.h"

namespace pipec::codegen {

struct ArrayArguments {
  std::vector<plan::Argument> addresses, strides;
};

/// What every thread of a sort's kernel knows at the start.
struct SortScope {
  Emitter& k;
  Order order;
  Value length;

  Value operator[](plan::Argument argument) const { return argumentOf(k, argument); }
  Pointer words(plan::Argument address) const { return k.globalArray(Scalar::U64, (*this)[address]); }
  /// Of an array that the sort allocated.
  FieldArrays table(const ArrayArguments& array) const;
  InputItems source(const ArrayArguments& array) const;
};

struct GpuBlock {
  GpuMachine machine;
  int64_t threads;
  int64_t perMultiprocessor = 0;  ///< Registers are limited so that this many fit; zero for any.
  bool isForLongArrays = false;
};

/// Pass the arguments, generate the kernel, and launch it, in that order.
class SortCall {
 public:
  SortCall(const SortJob& job, const std::string& role);

  plan::Argument pass(rt::Operand word) { return arguments_.pass(plan::widen<rt::Argument>(word)); }
  plan::Argument addressOf(rt::Buffer buffer);
  ArrayArguments pass(const Buffers& array);

  void generate(const GpuBlock& block, const std::function<void(GpuEmitter&, const SortScope&)>& body);
  void generateForCpu(const std::function<void(const SortScope&)>& body);

  /// How many of the kernel's blocks run at once.
  rt::Register residency() const;
  void launch(rt::Operand blocks) const { job_.out.emit(rt::Launch{number_, blocks, passed_}); }

 private:
  SortScope begin(Emitter& k) const;
  void declare(int64_t threads, uint32_t sharedBytes);

  const SortJob& job_;
  std::string name_;
  plan::Arguments arguments_;
  plan::Argument bound_;
  std::vector<rt::Argument> passed_;
  uint32_t number_ = 0;
};

}  // namespace pipec::codegen
