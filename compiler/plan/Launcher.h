// Gathers device code into kernels. The latest one stays open for as long as it can, so that the scalar code after a
// pass becomes its epilogue and needs no launch of its own.
#pragma once

#include <span>
#include <unordered_set>

#include "compiler/plan/Provision.h"
#include "compiler/plan/Teams.h"

namespace pipec::plan {

class Launcher {
 public:
  Launcher(const ir::Module& module, Assembler& out, Homes& homes, Target& target)
      : module_(module), out_(out), homes_(homes), target_(target) {}

  /// Has `plan` plan a top-level pass or sort, with memory for the buffers that its threads make.
  void withThreadMemory(const ir::Stmt& stmt, llvm::function_ref<void()> plan);
  /// Meanwhile: lets a kernel's code use that memory.
  void supplyThreadMemory(Code& code, Arguments& arguments) const { provision_->supply(code, arguments); }

  /// Opens a kernel for the pass, whose buffers must have homes. The previous pass must have been launched, and any
  /// scalar code that has not will run after this one.
  void addPass(const ir::Stmt& pass, rt::Operand bound);
  /// Launches the open kernel, whose pass teams run.
  void launchTeams(rt::Operand width, rt::Operand bytes);
  /// Has a scalar statement run once, giving its results slots.
  void addTask(const ir::Stmt& stmt);
  /// The same for a loop that `runsInOneThread`, giving its buffers homes too. Leaves no kernel open.
  void addLoop(const ir::Stmt& stmt);
  /// Has the scalar written to the slot, after everything that the open kernel reads.
  void save(ir::Value value, rt::Slot slot);
  /// Has the open kernel, which must have an epilogue, write it to the address too, unless that is zero.
  void exportTo(ir::Value value, rt::Register address);
  /// A slot that holds the scalar once the open kernel has run.
  rt::Slot slotOf(ir::Value value);

  /// Of the open kernel.
  bool hasPass() const { return draft_.kernel.pass != nullptr; }
  bool hasEpilogue() const { return draft_.kernel.hasEpilogue(); }

  /// Launches the open kernel, if there is one.
  void launch();

 private:
  struct Draft {
    Kernel kernel;
    rt::Operand bound = 0;
    bool hasRooms = false;
    TeamRows team{};
    std::unordered_set<ir::Value> inPrologue, inEpilogue;
  };

  void supplyEpilogue(ir::Value value) { arguments_.supply(value, draft_.kernel.epilogue, draft_.inEpilogue); }
  void keepResults(const ir::Stmt& stmt);
  void emitLaunch(uint32_t number, const LaunchShape& shape, const Draft& draft, std::span<const rt::Argument> own);
  rt::Argument scratch(rt::Operand shares, int64_t wordsPerShare, bool zeroed);

  const ir::Module& module_;
  Assembler& out_;
  Homes& homes_;
  Target& target_;
  Draft draft_;
  const Provision* provision_ = nullptr;
  Arguments arguments_{module_, homes_, Kernel::kFixedArguments};
};

}  // namespace pipec::plan
