// An LLVM context serves one thread, and code passes from one to another only as bitcode.
#include "compiler/backend/Parts.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>

#include <algorithm>
#include <numeric>

namespace pipec::backend {
namespace {

/// Less code than this compiles in about the time that it takes to set a part up.
constexpr size_t kLeastInstructions = 800;
/// Each part reads the declarations of all kernels, so their number must not grow with the script.
constexpr size_t kMostParts = 32;

bool isKernel(const llvm::Function& function) { return !function.isDeclaration() && !function.hasLocalLinkage(); }

std::unique_ptr<llvm::TargetMachine> copyOf(const llvm::TargetMachine& machine) {
  return std::unique_ptr<llvm::TargetMachine>(machine.getTarget().createTargetMachine(
      machine.getTargetTriple(), machine.getTargetCPU(), machine.getTargetFeatureString(), machine.Options,
      machine.getRelocationModel(), machine.getCodeModel(), machine.getOptLevel()));
}

}  // namespace

Parts::Parts(Unit unit) : whole_(std::move(unit)), runs_(1) {
  const size_t enough = std::max(kLeastInstructions, whole_.module->getInstructionCount() / kMostParts);
  for (const llvm::Function& kernel : llvm::make_filter_range(*whole_.module, isKernel)) {
    const size_t instructions = kernel.getInstructionCount();
    if (const Run last = runs_.back(); last.instructions >= enough && instructions >= kLeastInstructions / 8) {
      runs_.push_back({.first = last.first + last.kernels});
    }
    ++runs_.back().kernels;
    runs_.back().instructions += instructions;
  }
  if (runs_.size() == 1) return;
  llvm::raw_string_ostream stream(bitcode_);
  llvm::WriteBitcodeToFile(*whole_.module, stream);
}

std::vector<size_t> Parts::largestFirst() const {
  std::vector<size_t> order(runs_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](size_t part) { return runs_[part].instructions; });
  return order;
}

Unit Parts::take(size_t part) {
  if (runs_.size() == 1) return std::move(whole_);
  Unit unit(copyOf(*whole_.machine));
  unit.module = llvm::cantFail(llvm::getLazyBitcodeModule({bitcode_, "pipe"}, *unit.context));
  size_t number = 0;
  for (llvm::Function& function : *unit.module) {
    if (isKernel(function) && number++ - runs_[part].first >= runs_[part].kernels) function.deleteBody();
  }
  llvm::cantFail(unit.module->materializeAll());
  return unit;
}

}  // namespace pipec::backend
