#include "tools/pipec/Program.h"

#include <system_error>

#include "compiler/backend/Ptx.h"
#include "compiler/devices/host/Devices.h"
#include "compiler/driver/cache/Cache.h"
#include "compiler/ir/Module.h"
#include "runtime/machine/Debugging.h"
#include "runtime/machine/Gpu.h"
#include "runtime/plan/PlanText.h"
#include "tools/data/Formats.h"
#include "tools/data/files/Refusal.h"

namespace pipec::cli {
namespace {

using data::refuse;

/// For `startGpu`, which needs only the architecture.
GpuStarter openInto(std::unique_ptr<rt::Gpu>& gpu) {
  return [&gpu] { return (gpu = rt::openGpu())->arch(); };
}

Program loadOnGpu(std::unique_ptr<rt::Gpu> gpu, rt::Plan plan, const std::string& ptx, DeviceChoice choice) {
  std::unique_ptr<rt::Kernels> kernels = gpu->load(plan, ptx);
  if (choice == DeviceChoice::Auto) fmt::print(stderr, "pipec: running on the gpu: found {}\n", gpu->name());
  return {std::move(plan), std::move(gpu), std::move(kernels)};
}

Program loadCompiled(const Options& options) {
  std::string ptx(data::readFile(options.script).bytes);
  rt::Plan plan = data::withContext(options.script, [&] { return rt::extractPlan(ptx); });
  if (options.device == DeviceChoice::Cpu || options.device == DeviceChoice::Sim) {
    refuse("{} is compiled for a GPU; any other device needs the script", options.script);
  }
  if (options.compile.debug) rt::logLaunches(plan);
  std::unique_ptr<rt::Gpu> gpu;
  startGpu(openInto(gpu));
  return loadOnGpu(std::move(gpu), std::move(plan), ptx, options.device);
}

Program loadScript(const Source& script, const Options& options) {
  std::unique_ptr<rt::Gpu> gpu;
  auto [executable, whyNotGpu] = compileFor(options.device, script, options.compile, openInto(gpu));
  const Target target = executable.target;
  if (target == Target::Gpu) {
    try {
      return loadOnGpu(std::move(gpu), std::move(executable.plan), executable.code, options.device);
    } catch (const rt::Error& error) {
      if (options.device != DeviceChoice::Auto) throw;
      whyNotGpu = error.what();
      executable = compileFor(DeviceChoice::Cpu, script, options.compile, openInto(gpu)).executable;
    }
  }
  if (options.device == DeviceChoice::Auto) fmt::print(stderr, "pipec: running on the cpu: {}\n", whyNotGpu);
  auto [plan, kernels] = loadOnHost(std::move(executable), options.compile);
  return {std::move(plan), target == Target::Sim ? host::makeSimDevice() : host::makeCpuDevice(), std::move(kernels)};
}

HostProgram loadOn(rt::Device& device, Executable executable, const CompileOptions& options) {
  auto& [target, plan, code] = executable;
  if (target != Target::Gpu) return loadOnHost(std::move(executable), options);
  std::unique_ptr<rt::Kernels> kernels = static_cast<rt::Gpu&>(device).load(plan, code);
  return {std::move(plan), std::move(kernels)};
}

}  // namespace

Source readScript(const Options& options) {
  if (options.command == Command::Eval) return {.path = "<eval>", .text = options.script};
  try {
    return readSource(options.script);
  } catch (const std::system_error& error) {
    refuse("{}", error.what());
  }
}

Program loadProgram(const Options& options) {
  try {
    bool compiled = options.command == Command::Run && data::extensionOf(options.script) == ".ptx";
    if (compiled) return loadCompiled(options);
    Source script = readScript(options);
    Program program = loadScript(script, options);
    program.script = std::move(script);
    return program;
  } catch (const NoGpu& reason) {
    refuse("cannot run on the gpu: {}", reason.what());
  }
}

HostProgram compileAgain(const Program& program, CompileOptions options) {
  rt::Device& device = *program.device;
  options.target = device.kind() == "gpu" ? Target::Gpu : device.kind() == "sim" ? Target::Sim : Target::Cpu;
  if (options.target == Target::Gpu) options.arch = backend::supportedArch(static_cast<rt::Gpu&>(device).arch());
  return loadOn(device, cache::findOrBuild(*program.script, options), options);
}

OpenDevice openDevice(DeviceChoice choice) {
  if (choice == DeviceChoice::Cpu) return {host::makeCpuDevice(), Target::Cpu, std::nullopt, "cpu"};
  if (choice == DeviceChoice::Sim) return {host::makeSimDevice(), Target::Sim, std::nullopt, "sim"};
  try {
    std::unique_ptr<rt::Gpu> gpu;
    const int arch = startGpu(openInto(gpu));
    std::string description = "gpu: found " + gpu->name();
    return {std::move(gpu), Target::Gpu, arch, std::move(description)};
  } catch (const NoGpu& reason) {
    if (choice == DeviceChoice::Gpu) refuse("cannot run on the gpu: {}", reason.what());
    return {host::makeCpuDevice(), Target::Cpu, std::nullopt, fmt::format("cpu: {}", reason.what())};
  }
}

HostProgram compileFor(const OpenDevice& device, ir::Module checked, CompileOptions options) {
  options.target = device.target;
  options.arch = device.arch.value_or(options.arch);
  return loadOn(*device.device, build(std::move(checked), options), options);
}

}  // namespace pipec::cli
