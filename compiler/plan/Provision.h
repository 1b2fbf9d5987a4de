// The host's part in the memory that threads have to themselves, for the areas that are not local arrays.
//
// Each thread gets a *room* for each area, sized by what the host knows of its lengths. A buffer that outgrows its room
// takes memory from a heap that all threads share. If that runs out, the threads give up, and the kernel runs again
// with a larger heap. So no length needs to be known beforehand, and one long row costs memory only in its own thread.
#pragma once

#include "compiler/plan/Arguments.h"

namespace pipec::plan {

class Provision {
 public:
  /// Emits what the host works out once.
  Provision(const ir::Module& module, Assembler& out, Homes& homes, const ir::Stmt& root);

  /// Whether there is anything for the host to do.
  bool needsDeviceMemory() const { return !wanted_.empty(); }
  /// Counts the bytes that threads have asked of the heap. It must be left zero.
  rt::Slot demand() const { return demand_; }

  /// Repeats `attempt`, which gives the demand, until the heap was large enough.
  void untilItFits(llvm::function_ref<rt::Operand()> attempt) const;
  /// Lets the code use the memory.
  void supply(Code& code, Arguments& arguments) const;
  /// Allocates rooms for the threads of a launch, and gives how many of its blocks there may be. The threads of any
  /// other launch have only the heap.
  rt::Operand allot(uint32_t kernel, rt::Operand blocks, rt::Operand threads) const;

 private:
  Assembler& out_;
  std::shared_ptr<const Areas> areas_;
  /// For each area in device memory: the items that its room should have, and those that it has.
  std::vector<rt::Operand> wanted_;
  std::vector<rt::Register> rooms_;
  rt::Operand threadBytes_ = 0;
  rt::Operand budget_ = 0;
  rt::Register threads_{}, heapBytes_{};
  rt::Buffer roomBuffer_{}, heap_{};
  rt::Slot demand_{};
};

}  // namespace pipec::plan
