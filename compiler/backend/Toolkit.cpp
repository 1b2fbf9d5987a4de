#include "compiler/backend/Toolkit.h"

#include <dlfcn.h>
#include <llvm/Support/Process.h>

#include <mutex>
#include <utility>

namespace pipec::backend {
namespace {

namespace fs = std::filesystem;

std::mutex offersMutex;
std::vector<fs::path> offered;

std::string environment(const char* name) { return llvm::sys::Process::GetEnv(name).value_or(""); }

}  // namespace

std::vector<fs::path> toolkits() {
  std::vector<fs::path> folders;
  std::error_code error;
  const fs::path program = fs::read_symlink("/proc/self/exe", error);
  if (!error) folders.push_back(program.parent_path() / "../share/pipec");
  if (Dl_info library; dladdr(&offered, &library) != 0 && fs::path(library.dli_fname).has_parent_path()) {
    folders.push_back(fs::path(library.dli_fname).parent_path() / "../share/pipec");
  }
  for (const std::string& toolkit : {environment("CUDA_HOME"), environment("CUDA_PATH")}) {
    if (!toolkit.empty()) folders.emplace_back(toolkit);
  }
  folders.insert(folders.end(), {"/usr/local/cuda", "/usr/lib/cuda", "/usr/lib/nvidia-cuda-toolkit"});
  const std::lock_guard lock(offersMutex);
  folders.insert(folders.end(), offered.begin(), offered.end());
  return folders;
}

void offerToolkit(std::string folder) {
  const std::lock_guard lock(offersMutex);
  offered.emplace_back(std::move(folder));
}

std::string findInToolkits(const char* variable, std::initializer_list<std::string_view> places) {
  // Falling back from a path that was asked for would hide a mistake in it.
  if (std::string chosen = environment(variable); !chosen.empty()) return chosen;
  for (const fs::path& folder : toolkits()) {
    for (const std::string_view place : places) {
      if (std::error_code error; fs::is_regular_file(folder / place, error)) return folder / place;
    }
  }
  return {};
}

}  // namespace pipec::backend
