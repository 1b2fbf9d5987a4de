#include "tools/data/arrow/Library.h"

#include <dlfcn.h>

#include <filesystem>

#include "tools/data/files/Refusal.h"

namespace pipec::data::arrow {
namespace {

namespace fs = std::filesystem;

constexpr char kModule[] = "libpipec_arrow.so";

/// The module lies beside Python's, or in the tree that the program was built or installed in.
const bridge::Library* load() {
  std::error_code ignored;
  const fs::path program = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  std::vector<fs::path> folders{program / "../lib/pipec", program};
  if (Dl_info own; dladdr(kModule, &own) != 0 && std::string_view(own.dli_fname).ends_with(".so")) {
    folders = {fs::absolute(own.dli_fname).parent_path()};
  }
  for (const fs::path& folder : folders) {
    if (!fs::exists(folder / kModule, ignored)) continue;
    void* module = dlopen((folder / kModule).c_str(), RTLD_LAZY | RTLD_LOCAL);
    void* entry = module ? dlsym(module, "pipec_arrow_library") : nullptr;
    if (!entry) refuse("cannot load Arrow's library: {}", dlerror());
    return reinterpret_cast<decltype(&pipec_arrow_library)>(entry)();
  }
  refuse("Parquet and Arrow files need {}, which `cmake --install` puts there",
         (folders[0] / kModule).lexically_normal().string());
}

}  // namespace

const bridge::Library& library() {
  static const bridge::Library* const kLibrary = load();
  return *kLibrary;
}

}  // namespace pipec::data::arrow
