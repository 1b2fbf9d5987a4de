#include "tools/pipec/Program.h"

#include <chrono>
#include <future>
#include <system_error>

#include "compiler/backend/Ptx.h"
#include "compiler/host/Devices.h"
#include "compiler/ir/Module.h"
#include "runtime/Gpu.h"
#include "runtime/PlanText.h"
#include "tools/pipec/data/Files.h"
#include "tools/pipec/data/Refusal.h"

namespace pipec::cli {
namespace {

using data::refuse;

// Time enough to learn that there is no driver, and a small part of what one takes to start.
constexpr std::chrono::milliseconds kDriverHeadStart{20};

/// Why a script cannot run on this machine's GPU.
struct NoGpu : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::unique_ptr<rt::Gpu> openGpu() {
  try {
    std::unique_ptr<rt::Gpu> gpu = rt::openGpu();
    backend::supportedArch(gpu->arch());
    return gpu;
  } catch (const rt::Error& error) {
    throw NoGpu(error.what());
  } catch (const std::invalid_argument& tooOld) {
    throw NoGpu(tooOld.what());
  }
}

std::string compileToPtx(const Source& script, const CompileOptions& options) {
  try {
    return emit(script, Stage::Ptx, options);
  } catch (const backend::MissingLibdevice& error) {
    throw NoGpu(error.what());
  }
}

Program loadOnGpu(std::unique_ptr<rt::Gpu> gpu, rt::Plan plan, const std::string& ptx, DeviceChoice choice) {
  if (choice == DeviceChoice::Auto) fmt::print(stderr, "pipec: running on the gpu: found {}\n", gpu->name());
  std::unique_ptr<rt::Kernels> kernels = gpu->load(plan, ptx);
  return {std::move(plan), std::move(gpu), std::move(kernels)};
}

/// The driver takes longer to start than most scripts to compile, so this compiles meanwhile for the default
/// architecture, and again only if the GPU turns out to have another.
Program compileForGpu(const Source& script, const Options& options) {
  std::future<std::unique_ptr<rt::Gpu>> opening = std::async(std::launch::async, openGpu);
  CompileOptions compile = options.compile;
  std::string ptx;
  if (opening.wait_for(kDriverHeadStart) != std::future_status::ready) ptx = compileToPtx(script, compile);
  std::unique_ptr<rt::Gpu> gpu = opening.get();
  int arch = backend::supportedArch(gpu->arch());
  if (ptx.empty() || arch != compile.arch) {
    compile.arch = arch;
    ptx = compileToPtx(script, compile);
  }
  return loadOnGpu(std::move(gpu), rt::extractPlan(ptx), ptx, options.device);
}

Program compileFor(Target target, const Source& script, CompileOptions options) {
  options.target = target;
  HostProgram compiled = compileForHost(script, options);
  return {std::move(compiled.plan), target == Target::Sim ? host::makeSimDevice() : host::makeCpuDevice(),
          std::move(compiled.kernels)};
}

Program compileForBestDevice(const Source& script, const Options& options) {
  try {
    return compileForGpu(script, options);
  } catch (const NoGpu& reason) {
    Program program = compileFor(Target::Cpu, script, options.compile);
    fmt::print(stderr, "pipec: running on the cpu: {}\n", reason.what());
    return program;
  }
}

Program loadCompiled(const Options& options) {
  std::string ptx(data::readFile(options.script).bytes);
  rt::Plan plan = data::withContext(options.script, [&] { return rt::extractPlan(ptx); });
  if (options.device == DeviceChoice::Cpu || options.device == DeviceChoice::Sim) {
    refuse("{} is compiled for a GPU; any other device needs the script", options.script);
  }
  return loadOnGpu(openGpu(), std::move(plan), ptx, options.device);
}

Program loadScript(const Source& script, const Options& options) {
  switch (options.device) {
    case DeviceChoice::Gpu: return compileForGpu(script, options);
    case DeviceChoice::Cpu: return compileFor(Target::Cpu, script, options.compile);
    case DeviceChoice::Sim: return compileFor(Target::Sim, script, options.compile);
    case DeviceChoice::Auto: break;
  }
  return compileForBestDevice(script, options);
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
    return compiled ? loadCompiled(options) : loadScript(readScript(options), options);
  } catch (const NoGpu& reason) {
    refuse("cannot run on the gpu: {}", reason.what());
  }
}

OpenDevice openDevice(DeviceChoice choice) {
  if (choice == DeviceChoice::Cpu) return {host::makeCpuDevice(), Target::Cpu, std::nullopt, "cpu"};
  if (choice == DeviceChoice::Sim) return {host::makeSimDevice(), Target::Sim, std::nullopt, "sim"};
  try {
    std::unique_ptr<rt::Gpu> gpu = openGpu();
    const int arch = backend::supportedArch(gpu->arch());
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
  if (device.target != Target::Gpu) return compileForHost(std::move(checked), options);
  const std::string ptx = emit(std::move(checked), Stage::Ptx, options);
  rt::Plan plan = rt::extractPlan(ptx);
  std::unique_ptr<rt::Kernels> kernels = static_cast<rt::Gpu&>(*device.device).load(plan, ptx);
  return {std::move(plan), std::move(kernels)};
}

}  // namespace pipec::cli
