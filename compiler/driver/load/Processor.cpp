#include "compiler/driver/load/Processor.h"

#include "compiler/backend/Ptx.h"
#include "compiler/devices/host/Devices.h"
#include "compiler/driver/load/KernelStack.h"
#include "compiler/driver/load/LargeStack.h"
#include "runtime/api/Gpu.h"

namespace pipec::driver {

Processor::Processor(DeviceChoice choice, int32_t gpu) {
  if (choice == DeviceChoice::Auto || choice == DeviceChoice::Gpu) {
    try {
      auto found = std::make_shared<rt::Gpu>(gpu);
      arch_ = backend::supportedArch(found->arch());
      gpu_ = std::move(found);
      target_ = Target::Gpu;
      return;
    } catch (const rt::Error& error) {
      whyNotGpu_ = error.what();
    } catch (const std::invalid_argument& tooOld) {
      whyNotGpu_ = tooOld.what();
    }
    if (choice == DeviceChoice::Gpu) throw NoGpu(whyNotGpu_);
  }
  if (choice == DeviceChoice::Sim) target_ = Target::Sim;
  hostDevice_ = target_ == Target::Sim ? host::makeSimDevice() : host::makeCpuDevice();
}

Processor::Processor(std::string whyNotGpu) : Processor(DeviceChoice::Cpu, PIPEC_CURRENT_GPU) {
  whyNotGpu_ = std::move(whyNotGpu);
}

std::string Processor::describe() const {
  if (gpu_) return "gpu: found " + gpu_->name();
  return std::string(hostDevice_->kind()) + (whyNotGpu_.empty() ? "" : ": " + whyNotGpu_);
}

CompileOptions Processor::aim(CompileOptions options) const {
  options.target = target_;
  if (gpu_) options.arch = arch_;
  return options;
}

std::shared_ptr<rt::Device> Processor::openDevice() const { return gpu_ ? gpu_->openDevice() : hostDevice_; }

rt::Loaded Processor::load(const Executable& executable, uint64_t seed) const {
  const std::vector<rt::Kernel>& shapes = executable.plan.kernels;
  if (gpu_) return gpu_->load(executable.code, shapes);
  std::unique_ptr<rt::Kernels> kernels;
  onLargeStack([&] {
    kernels = target_ == Target::Sim ? host::loadSimKernels(executable.code, shapes, seed)
                                     : host::loadCpuKernels(executable.code, shapes);
  });
  const std::shared_ptr<rt::Kernels> shared = withOwnStack(std::move(kernels));
  return {std::string(hostDevice_->kind()), -1, [device = hostDevice_] { return device; },
          [shared](const rt::Device&) { return shared; }};
}

}  // namespace pipec::driver
