#include "compiler/backend/Libdevice.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/SourceMgr.h>

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace pipec::backend {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHowToGetIt =
    "set PIPEC_LIBDEVICE to the path of a libdevice.10.bc, which comes with the CUDA toolkit and with "
    "`pip install nvidia-cuda-nvcc-cu12`";

std::mutex offersMutex;
std::vector<fs::path> offeredFolders;

std::string environment(const char* name) { return llvm::sys::Process::GetEnv(name).value_or(""); }

std::vector<fs::path> usualFolders() {
  std::vector<fs::path> folders;
  std::error_code error;
  fs::path program = fs::read_symlink("/proc/self/exe", error);
  if (!error) folders.push_back(program.parent_path() / "../share/pipec");
  if (Dl_info library; dladdr(&offeredFolders, &library) != 0 && fs::path(library.dli_fname).has_parent_path()) {
    folders.push_back(fs::path(library.dli_fname).parent_path() / "../share/pipec");
  }
  for (fs::path toolkit : {environment("CUDA_HOME"), environment("CUDA_PATH")}) {
    if (!toolkit.empty()) folders.push_back(toolkit / "nvvm/libdevice");
  }
  folders.insert(folders.end(), {"/usr/local/cuda/nvvm/libdevice", "/usr/lib/cuda/nvvm/libdevice",
                                 "/usr/lib/nvidia-cuda-toolkit/libdevice"});
  const std::lock_guard lock(offersMutex);
  folders.insert(folders.end(), offeredFolders.begin(), offeredFolders.end());
  return folders;
}

std::unique_ptr<llvm::Module> openLazily(const fs::path& file, llvm::LLVMContext& context) {
  llvm::SMDiagnostic fault;
  std::unique_ptr<llvm::Module> library = llvm::getLazyIRFileModule(file.string(), fault, context);
  if (!library) {
    throw MissingLibdevice(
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
  // Falling back from a path that was asked for would hide a mistake in it.
  if (std::string chosen = environment("PIPEC_LIBDEVICE"); !chosen.empty()) return chosen;
  for (const fs::path& folder : usualFolders()) {
    fs::path file = folder / "libdevice.10.bc";
    if (std::error_code error; fs::is_regular_file(file, error)) return file;
  }
  return {};
}

void offerLibdevice(std::string folder) {
  const std::lock_guard lock(offersMutex);
  offeredFolders.emplace_back(std::move(folder));
}

void linkLibdevice(Unit& unit) {
  llvm::Module& module = *unit.module;
  if (std::ranges::none_of(module, awaitsLibdevice)) return;

  fs::path file = libdevicePath();
  if (file.empty()) {
    throw MissingLibdevice(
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
    throw MissingLibdevice(fmt::format("{} lacks {}; {}", file.string(), missing->getName().str(), kHowToGetIt));
  }
}

}  // namespace pipec::backend
