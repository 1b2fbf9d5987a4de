#include "compiler/driver/DeviceChoice.h"

#include <chrono>
#include <future>
#include <optional>

#include "compiler/backend/Ptx.h"
#include "compiler/driver/LargeStack.h"
#include "compiler/driver/cache/Cache.h"
#include "runtime/values/Error.h"

namespace pipec {
namespace {

// Time enough to learn that there is no driver, and a small part of what one takes to start.
constexpr std::chrono::milliseconds kDriverHeadStart{20};

Executable compileForTarget(Target target, const Source& script, CompileOptions options) {
  options.target = target;
  try {
    return cache::findOrBuild(script, options);
  } catch (const backend::MissingLibdevice& error) {
    throw NoGpu(error.what());
  } catch (const backend::TooLargeForGpu& error) {
    throw NoGpu(error.what());
  }
}

/// The driver takes longer to start than most scripts to compile, so this compiles meanwhile for the default
/// architecture, and again only if the GPU turns out to have another.
Executable compileForGpu(const Source& script, CompileOptions options, std::future<int> starting) {
  std::optional<Executable> guess;
  if (starting.wait_for(kDriverHeadStart) != std::future_status::ready) {
    guess = compileForTarget(Target::Gpu, script, options);
  }
  const int arch = starting.get();
  if (guess && arch == options.arch) return std::move(*guess);
  options.arch = arch;
  return compileForTarget(Target::Gpu, script, options);
}

}  // namespace

int startGpu(const GpuStarter& starter) {
  try {
    return backend::supportedArch(starter());
  } catch (const rt::Error& error) {
    throw NoGpu(error.what());
  } catch (const std::invalid_argument& tooOld) {
    throw NoGpu(tooOld.what());
  }
}

Chosen compileFor(DeviceChoice choice, const Source& script, const CompileOptions& options, const GpuStarter& starter) {
  Chosen chosen;
  if (choice == DeviceChoice::Cpu || choice == DeviceChoice::Sim) {
    const Target target = choice == DeviceChoice::Cpu ? Target::Cpu : Target::Sim;
    onLargeStack([&] { chosen.executable = compileForTarget(target, script, options); });
    return chosen;
  }
  std::packaged_task<int()> start([&] { return startGpu(starter); });
  std::future<int> starting = start.get_future();
  const auto compile = [&] {
    try {
      chosen.executable = compileForGpu(script, options, std::move(starting));
    } catch (const NoGpu& reason) {
      if (choice == DeviceChoice::Gpu) throw;
      chosen = {compileForTarget(Target::Cpu, script, options), reason.what()};
    }
  };
  onLargeStack(compile, std::ref(start));
  return chosen;
}

}  // namespace pipec
