#include "compiler/backend/Libdevice.h"

#include <fmt/format.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <string_view>

namespace pipec::backend {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHowToGetIt =
    "set PIPEC_LIBDEVICE to the path of a libdevice.10.bc, which comes with the CUDA toolkit and with "
    "`pip install nvidia-cuda-nvcc-cu12`";

std::unique_ptr<llvm::Module> openLazily(const fs::path& file, llvm::LLVMContext& context) {
  llvm::SMDiagnostic fault;
  std::unique_ptr<llvm::Module> library = llvm::getLazyIRFileModule(file.string(), fault, context);
  if (!library) {
    throw MissingToolkit(
        fmt::format("cannot read libdevice from {} ({}); {}", file.string(), fault.getMessage().str(), kHowToGetIt));
  }
  return library;
}

bool awaitsLibdevice(const llvm::Function& function) {
  return function.isDeclaration() && function.getName().starts_with("__nv_") && !function.use_empty();
}

void internalise(llvm::Module& module, const llvm::StringSet<>& linked) {
  for (llvm::StringRef name : linked.keys()) {
    llvm::GlobalValue* value = module.getNamedValue(name);
    if (value && !value->isDeclaration()) value->setLinkage(llvm::GlobalValue::InternalLinkage);
  }
}

}  // namespace

std::string libdevicePath() {
  return findInToolkits("PIPEC_LIBDEVICE",
                        {"libdevice.10.bc", "nvvm/libdevice/libdevice.10.bc", "libdevice/libdevice.10.bc"});
}

void linkLibdevice(Unit& unit) {
  llvm::Module& module = *unit.module;
  if (std::ranges::none_of(module, awaitsLibdevice)) return;

  fs::path file = libdevicePath();
  if (file.empty()) {
    throw MissingToolkit(
        fmt::format("mathematical functions on a GPU need NVIDIA's libdevice, which was not found; {}", kHowToGetIt));
  }
  std::unique_ptr<llvm::Module> library = openLazily(file, *unit.context);
  // The library's own are placeholders, and the linker would warn that they differ.
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  if (llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded, internalise)) {
    throw std::logic_error("cannot link " + file.string());
  }
  if (auto missing = std::ranges::find_if(module, awaitsLibdevice); missing != module.end()) {
    throw MissingToolkit(fmt::format("{} lacks {}; {}", file.string(), missing->getName().str(), kHowToGetIt));
  }
}

}  // namespace pipec::backend
