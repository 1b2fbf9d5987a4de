#include "compiler/backend/Passes.h"

#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>

#include <stdexcept>
#include <utility>

namespace pipec::backend {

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
  passes.run(*unit.module, modules);
}

}  // namespace pipec::backend
