// Lets a test write its kernels as LLVM assembly.
#pragma once

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

#include <stdexcept>
#include <string>

#include "compiler/backend/Unit.h"

namespace pipec::test {

inline backend::Unit assemble(backend::Unit unit, const std::string& text) {
  llvm::SMDiagnostic fault;
  if (llvm::parseAssemblyInto(llvm::MemoryBufferRef(text, "test"), unit.module.get(), nullptr, fault)) {
    throw std::invalid_argument(fault.getMessage().str() + " in: " + fault.getLineContents().str());
  }
  backend::verify(unit);
  return unit;
}

}  // namespace pipec::test
