#include "compiler/driver/load/Program.h"

#include <chrono>
#include <future>

#include "compiler/backend/Ptx.h"
#include "compiler/driver/cache/Cache.h"
#include "compiler/driver/load/LargeStack.h"
#include "compiler/externs/Diagnostics.h"
#include "runtime/host/Forks.h"
#include "runtime/machine/Debugging.h"

namespace pipec::driver {
namespace {

// Time enough to learn that there is no driver, and a small part of what one takes to start.
constexpr std::chrono::milliseconds kDriverHeadStart{20};

Executable findOrBuild(const Source& script, const CompileOptions& options) {
  try {
    return cache::findOrBuild(script, options);
  } catch (const backend::MissingToolkit& error) {
    throw NoGpu(error.what());
  } catch (const backend::TooLargeForGpu& error) {
    throw NoGpu(error.what());
  }
}

/// A GPU's driver takes longer to start than most scripts to compile, so this compiles meanwhile for the default
/// architecture, and again only if the device turns out to be another.
Executable buildWhileOpening(const Source& script, const Options& options,
                             const std::shared_future<Processor>& opening) {
  const bool mayBeGpu = options.device == DeviceChoice::Auto || options.device == DeviceChoice::Gpu;
  std::optional<Executable> guess;
  if (mayBeGpu && opening.wait_for(kDriverHeadStart) != std::future_status::ready) {
    guess = findOrBuild(script, options.compile);
  }
  const CompileOptions aimed = opening.get().aim(options.compile);
  if (guess && aimed.target == guess->target && aimed.arch == options.compile.arch) return std::move(*guess);
  return findOrBuild(script, aimed);
}

std::shared_ptr<const Program> compileOn(const Processor& processor, const Source& script,
                                         const CompileOptions& options) {
  Executable executable;
  onLargeStack([&] { executable = findOrBuild(script, processor.aim(options)); });
  return std::make_shared<Program>(processor, executable, options, script);
}

}  // namespace

Program::Program(const Processor& processor, const Executable& executable, const CompileOptions& options,
                 std::optional<Source> script)
    : rt::Program(executable.plan, processor.load(executable, options.seed)),
      processor_(processor),
      options_(processor.aim(options)),
      script_(std::move(script)) {
  options_.imports = executable.imports;
}

std::shared_ptr<const Program> Program::part(Part part, const std::vector<std::string>& large) const {
  const auto delay = rt::delayForks();
  const std::lock_guard lock(compiling_);
  std::shared_ptr<const Program>& found = parts_[{part, large}];
  CompileOptions options = options_;
  options.part = part;
  options.split = large;
  if (!found) found = compileOn(processor_, script_.value(), options);
  return found;
}

std::shared_ptr<const Program> Program::variant(checker::Layouts layouts) const {
  CompileOptions options = options_;
  options.layouts = std::move(layouts);
  return compileOn(processor_, script_.value(), options);
}

std::shared_ptr<const Program> compile(const Source& script, const Options& options) {
  std::packaged_task<Processor()> open([&] { return Processor(options.device, options.gpu); });
  const std::shared_future<Processor> opening = open.get_future();
  std::string whyNotGpu;
  try {
    Executable executable;
    onLargeStack([&] { executable = buildWhileOpening(script, options, opening); }, std::ref(open));
    return std::make_shared<Program>(opening.get(), executable, options.compile, script);
  } catch (const NoGpu& reason) {
    if (options.device != DeviceChoice::Auto) throw;
    whyNotGpu = reason.what();
  } catch (const rt::Error& failureToLoad) {
    if (options.device != DeviceChoice::Auto || !opening.get().isGpu()) throw;
    whyNotGpu = failureToLoad.what();
  }
  try {
    return compileOn(Processor(whyNotGpu), script, options.compile);
  } catch (CompileError& error) {
    if (error.id() == externs::kNoBody.id) error.addNote({}, "cannot run on the gpu: " + whyNotGpu);
    throw;
  }
}

std::shared_ptr<const Program> load(Executable file, const Options& options) {
  if (options.compile.debug) rt::logLaunches(file.plan);
  return std::make_shared<Program>(Processor(DeviceChoice::Gpu, options.gpu), file, options.compile);
}

}  // namespace pipec::driver
