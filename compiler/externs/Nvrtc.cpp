#include "compiler/externs/Nvrtc.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <llvm/ADT/ScopeExit.h>

#include <algorithm>
#include <stdexcept>

#include "compiler/backend/Toolkit.h"

namespace pipec::externs {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHowToGetIt =
    "set PIPEC_NVRTC to the path of a libnvrtc.so, which comes with the CUDA toolkit and with "
    "`pip install nvidia-cuda-nvrtc-cu12`";

constexpr std::pair kFirstWithCache{12, 9};

using Program = struct OpaqueProgram*;
using Texts = std::vector<const char*>;

/// It is never closed, so opening it again costs nothing.
class Library {
 public:
  Library() : path_(nvrtcPath()) {
    if (path_.empty())
      throw backend::MissingToolkit(fmt::format("CUDA source needs NVRTC, which was not found; {}", kHowToGetIt));
    handle_ = dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!handle_) throw backend::MissingToolkit(fmt::format("cannot open NVRTC ({}); {}", dlerror(), kHowToGetIt));
    // It opens this by name alone, though its folder may be none that the system searches.
    auto& [major, minor] = version_;
    call("nvrtcVersion", &major, &minor);
    const fs::path builtins = path_.parent_path() / fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
    dlopen(builtins.c_str(), RTLD_NOW | RTLD_LOCAL);
  }

  /// The arguments must have the types of the function's parameters.
  template <class... Arguments>
  bool succeeds(const char* name, Arguments... arguments) const {
    void* function = dlsym(handle_, name);
    if (!function) throw backend::MissingToolkit(fmt::format("{} lacks {}; {}", path_.string(), name, kHowToGetIt));
    return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
  }

  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    if (!succeeds(name, arguments...)) throw std::logic_error(fmt::format("{} has failed", name));
  }

  std::string text(const std::string& getter, Program program) const {
    size_t size = 0;
    call((getter + "Size").c_str(), program, &size);
    std::string text(size, '\0');
    call(getter.c_str(), program, text.data());
    return text.substr(0, text.find('\0'));
  }

  std::vector<std::string> optionsFor(int arch) const {
    int count = 0;
    call("nvrtcGetNumSupportedArchs", &count);
    std::vector<int> known(count);
    call("nvrtcGetSupportedArchs", known.data());
    std::erase_if(known, [&](int each) { return each > arch; });
    // Only relocatable code keeps a function that no kernel calls.
    std::vector<std::string> options{fmt::format("--gpu-architecture=compute_{}", known.empty() ? arch : known.back()),
                                     "--std=c++20", "--relocatable-device-code=true", "--disable-warnings"};
    // Its own cache would start the GPU's driver, after which a process cannot fork.
    if (version_ >= kFirstWithCache) options.emplace_back("--no-cache");
    std::vector<fs::path> folders = backend::toolkits();
    folders.insert(folders.begin(), path_.parent_path().parent_path());
    for (const fs::path& folder : folders) {
      for (const char* headers : {"include", "include/cccl"}) options.push_back("-I" + (folder / headers).string());
    }
    return options;
  }

 private:
  fs::path path_;
  void* handle_;
  std::pair<int, int> version_;
};

}  // namespace

std::string nvrtcPath() {
  return backend::findInToolkits(
      "PIPEC_NVRTC", {"lib64/libnvrtc.so.13", "lib/libnvrtc.so.13", "lib64/libnvrtc.so.12", "lib/libnvrtc.so.12"});
}

NvrtcResult runNvrtc(const Source& program, std::span<const Source> headers, const std::string& kernel, int arch) {
  const Library nvrtc;
  Texts texts, names, options;
  for (const Source& header : headers) {
    texts.push_back(header.text.c_str());
    names.push_back(header.path.c_str());
  }
  Program handle = nullptr;
  nvrtc.call("nvrtcCreateProgram", &handle, program.text.c_str(), program.path.c_str(), static_cast<int>(texts.size()),
             texts.data(), names.data());
  const llvm::scope_exit destroy([&] { nvrtc.succeeds("nvrtcDestroyProgram", &handle); });
  if (!kernel.empty()) nvrtc.call("nvrtcAddNameExpression", handle, kernel.c_str());

  const std::vector<std::string> spelled = nvrtc.optionsFor(arch);
  for (const std::string& option : spelled) options.push_back(option.c_str());
  if (!nvrtc.succeeds("nvrtcCompileProgram", handle, static_cast<int>(options.size()), options.data()))
    return {.log = nvrtc.text("nvrtcGetProgramLog", handle)};
  const char* entry = "";
  if (!kernel.empty()) nvrtc.call("nvrtcGetLoweredName", handle, kernel.c_str(), &entry);
  return {.ptx = nvrtc.text("nvrtcGetPTX", handle), .kernel = entry};
}

}  // namespace pipec::externs
