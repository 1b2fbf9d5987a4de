#include "compiler/backend/Passes.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace pipec::backend {
namespace {

/// LLVM peels a loop of two rounds whatever its size, which in a nest of them doubles the code at each level.
constexpr int kMostLevelsToUnroll = 5;

/// Gives the levels of the nest.
int keepRolledIfDeep(llvm::Loop& loop) {
  int inside = 0;
  for (llvm::Loop* inner : loop) inside = std::max(inside, keepRolledIfDeep(*inner));
  if (inside >= kMostLevelsToUnroll) loop.setLoopAlreadyUnrolled();
  return inside + 1;
}

void keepDeepNestsRolled(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    const llvm::DominatorTree dominators(function);
    const llvm::LoopInfo loops(dominators);
    for (llvm::Loop* loop : loops) keepRolledIfDeep(*loop);
  }
}

}  // namespace

void runPasses(Unit& unit, std::string_view pipeline) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager callGraph;
  llvm::ModuleAnalysisManager modules;

  // Without the machine, passes would not know that a GPU's threads can diverge.
  llvm::PassBuilder builder(unit.machine.get());
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);

  llvm::ModulePassManager passes;
  if (llvm::Error error = builder.parsePassPipeline(passes, pipeline)) {
    throw std::logic_error(llvm::toString(std::move(error)));
  }
  keepDeepNestsRolled(*unit.module);
  passes.run(*unit.module, modules);
}

void setOption(const char* name, const char* value) {
  llvm::cl::Option* option = llvm::cl::getRegisteredOptions().lookup(name);
  if (!option || option->addOccurrence(0, name, value)) throw std::logic_error(std::string("LLVM rejects -") + name);
}

size_t largestFunctionOf(const Unit& unit) {
  size_t largest = 0;
  for (const llvm::Function& function : *unit.module)
    largest = std::max<size_t>(largest, function.getInstructionCount());
  return largest;
}

}  // namespace pipec::backend
