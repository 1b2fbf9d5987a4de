#include <pipec/compiler.h>

#include <algorithm>
#include <mutex>
#include <system_error>

#include "compiler/backend/Failures.h"
#include "compiler/backend/Jit.h"
#include "compiler/backend/Ptx.h"
#include "compiler/driver/Flags.h"
#include "compiler/driver/Library.h"
#include "compiler/driver/cache/Cache.h"
#include "compiler/driver/load/LargeStack.h"
#include "compiler/driver/run/MemoryLimit.h"
#include "compiler/limits/Limits.h"
#include "compiler/syntax/Diagnostic.h"
#include "runtime/api/Errors.h"
#include "runtime/host/Forks.h"

namespace pipec::driver {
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

char* emitText(const Source& script, const CompileOptions& options, Stage stage) {
  std::string text;
  onLargeStack(
      [&] { text = stage == Stage::Ptx ? cache::findOrBuild(script, options).code : emit(script, stage, options); });
  char* copy = new char[text.size() + 1];
  std::copy_n(text.c_str(), text.size() + 1, copy);
  return copy;
}

/// The body of a C function, which leaves `*result` null if it fails.
template <typename Result, typename Work>
pipec_status produce(Result** result, Work work) noexcept {
  if (!result) return rt::report(PIPEC_ERROR_CALL, "the pointer for the result is null");
  *result = nullptr;
  return compiling([&] { *result = work(); });
}

}  // namespace

pipec_status compiling(const std::function<void()>& work) noexcept {
  try {
    const auto delay = rt::delayForks();
    static std::once_flag prepared;
    std::call_once(prepared, [] { onLargeStack(prepareLlvm); });
    work();
    return PIPEC_OK;
  } catch (const CompileError& error) {
    return rt::report(PIPEC_ERROR_SCRIPT, error.what());
  } catch (const std::invalid_argument& wrong) {
    return rt::report(PIPEC_ERROR_CALL, wrong.what());
  } catch (...) {
    return rt::reportCurrentException();
  }
}

}  // namespace pipec::driver

using namespace pipec;
using namespace pipec::driver;

pipec_status pipec_compile(const char* source, size_t bytes, const char* path, const char* options,
                           pipec_program** program) {
  return produce(program, [&] {
    const Options parsed = parseCompileOptions(options ? options : "");
    return new pipec_program{compile(scriptOf(source, bytes, path), parsed)};
  });
}

pipec_status pipec_emit(const char* source, size_t bytes, const char* path, const char* options, char** text) {
  return produce(text, [&] {
    const auto [parsed, stage] = parseEmitOptions(options ? options : "");
    return emitText(scriptOf(source, bytes, path), parsed, stage);
  });
}

void pipec_text_destroy(char* text) { delete[] text; }

pipec_status pipec_set_memory_limit(pipec_call* call, size_t bytes) {
  if (!call) return rt::report(PIPEC_ERROR_CALL, "`call` is null");
  return rt::guarded([&] { setMemoryLimit(*call, bytes); });
}
