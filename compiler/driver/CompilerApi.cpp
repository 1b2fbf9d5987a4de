#include <pipec/compiler.h>

#include <algorithm>
#include <mutex>
#include <system_error>

#include "compiler/backend/Failures.h"
#include "compiler/backend/Jit.h"
#include "compiler/backend/Ptx.h"
#include "compiler/devices/host/Devices.h"
#include "compiler/driver/DeviceChoice.h"
#include "compiler/driver/Flags.h"
#include "compiler/driver/KernelStack.h"
#include "compiler/driver/LargeStack.h"
#include "compiler/driver/cache/Cache.h"
#include "compiler/limits/Limits.h"
#include "compiler/syntax/Diagnostic.h"
#include "runtime/api/Handles.h"
#include "runtime/host/Forks.h"
#include "runtime/values/Error.h"

namespace pipec {
namespace {

void prepareLlvm() {
  backend::throwOnFailures();
  // A target registers itself on first use, which is not safe while another thread compiles.
  backend::supportedArch(CompileOptions().arch);
  backend::hostProcessor();
}

Source scriptOf(const char* source, size_t bytes, const char* path) {
  if (!source && !path) throw std::invalid_argument("there is neither a source nor a path");
  bytes = std::min(bytes, limits::kSourceBytes + 1);  // Enough for the parser to refuse it.
  try {
    return source ? Source{.path = path ? path : "<source>", .text = {source, bytes}} : readSource(path);
  } catch (const std::system_error& error) {
    throw rt::Error(rt::Error::Kind::File, error.what());
  }
}

pipec_program* compileProgram(const Source& script, const LibraryOptions& options) {
  const auto starter = [&] { return rt::archOfGpu(options.gpu); };
  Executable executable = compileFor(options.device, script, options.compile, starter).executable;
  const Target target = executable.target;
  if (target == Target::Gpu) {
    try {
      return rt::makeGpuProgram(executable.code, options.gpu);
    } catch (const rt::Error&) {
      if (options.device != DeviceChoice::Auto) throw;
      executable = compileFor(DeviceChoice::Cpu, script, options.compile, starter).executable;
    }
  }
  HostProgram loaded;
  onLargeStack([&] { loaded = loadOnHost(std::move(executable), options.compile); });
  return rt::makeHostProgram(std::move(loaded.plan),
                             target == Target::Sim ? host::makeSimDevice() : host::makeCpuDevice(),
                             withOwnStack(std::move(loaded.kernels)));
}

char* emitText(const Source& script, const LibraryOptions& options) {
  std::string text;
  onLargeStack([&] {
    text = options.stage == Stage::Ptx ? cache::findOrBuild(script, options.compile).code
                                       : emit(script, options.stage, options.compile);
  });
  char* copy = new char[text.size() + 1];
  std::copy_n(text.c_str(), text.size() + 1, copy);
  return copy;
}

/// The body of a C function, which leaves `*result` null if it fails.
template <typename Result, typename Work>
pipec_status produce(Result** result, Work work) noexcept {
  if (!result) return rt::report(PIPEC_ERROR_CALL, "the pointer for the result is null");
  *result = nullptr;
  try {
    const auto delay = rt::delayForks();
    static std::once_flag prepared;
    std::call_once(prepared, [] { onLargeStack(prepareLlvm); });
    *result = work();
    return PIPEC_OK;
  } catch (const CompileError& error) {
    return rt::report(PIPEC_ERROR_SCRIPT, error.what());
  } catch (const NoGpu& reason) {
    return rt::report(PIPEC_ERROR_DEVICE, reason.what());
  } catch (const backend::MissingLibdevice& error) {
    return rt::report(PIPEC_ERROR_FILE, error.what());
  } catch (const std::invalid_argument& wrong) {
    return rt::report(PIPEC_ERROR_CALL, wrong.what());
  } catch (...) {
    return rt::reportCurrentException();
  }
}

}  // namespace
}  // namespace pipec

pipec_status pipec_compile(const char* source, size_t bytes, const char* path, const char* options,
                           pipec_program** program) {
  using namespace pipec;
  return produce(program, [&] {
    const LibraryOptions parsed = parseCompileOptions(options ? options : "");
    return compileProgram(scriptOf(source, bytes, path), parsed);
  });
}

pipec_status pipec_emit(const char* source, size_t bytes, const char* path, const char* options, char** text) {
  using namespace pipec;
  return produce(text, [&] {
    const LibraryOptions parsed = parseEmitOptions(options ? options : "");
    return emitText(scriptOf(source, bytes, path), parsed);
  });
}

void pipec_text_destroy(char* text) { delete[] text; }
