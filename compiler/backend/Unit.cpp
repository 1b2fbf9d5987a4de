#include "compiler/backend/Unit.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Target/TargetMachine.h>

#include <stdexcept>
#include <utility>

namespace pipec::backend {
namespace {

/// By default LLVM would print every diagnostic, and end the process on an error.
void throwErrors(const llvm::DiagnosticInfo* diagnostic, void* /*context*/) {
  if (diagnostic->getSeverity() != llvm::DS_Error) return;
  std::string message;
  llvm::raw_string_ostream stream(message);
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
  throw std::logic_error(message);
}

}  // namespace

Unit::Unit(std::unique_ptr<llvm::TargetMachine> target)
    : machine(std::move(target)),
      context(std::make_unique<llvm::LLVMContext>()),
      module(std::make_unique<llvm::Module>("pipe", *context)) {
  context->setDiagnosticHandlerCallBack(throwErrors, nullptr, /*RespectFilters=*/true);
  module->setTargetTriple(machine->getTargetTriple());
  module->setDataLayout(machine->createDataLayout());
}

Unit::Unit(Unit&& other) noexcept = default;

Unit::~Unit() = default;

std::string print(const Unit& unit) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  unit.module->print(stream, nullptr);
  return text;
}

void verify(const Unit& unit) {
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  if (llvm::verifyModule(*unit.module, &stream)) throw std::logic_error("malformed LLVM IR: " + faults);
}

}  // namespace pipec::backend
