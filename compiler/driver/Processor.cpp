#include "compiler/driver/Processor.h"

#include "compiler/backend/Ptx.h"
#include "compiler/devices/host/Devices.h"
#include "compiler/driver/KernelStack.h"
#include "compiler/driver/LargeStack.h"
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
  hostLane_ = rt::makeHostLane(target_ == Target::Sim ? host::makeSimDevice() : host::makeCpuDevice());
}

Processor::Processor(std::string whyNotGpu) : Processor(DeviceChoice::Cpu, PIPEC_CURRENT_GPU) {
  whyNotGpu_ = std::move(whyNotGpu);
}

std::string Processor::describe() const {
  if (gpu_) return "gpu: found " + gpu_->name();
  return std::string(hostLane_->kind()) + (whyNotGpu_.empty() ? "" : ": " + whyNotGpu_);
}

CompileOptions Processor::aim(CompileOptions options) const {
  options.target = target_;
  if (gpu_) options.arch = arch_;
  return options;
}

std::shared_ptr<rt::Lane> Processor::openLane() const { return gpu_ ? gpu_->openLane() : hostLane_; }

rt::Loaded Processor::load(const Executable& executable, uint64_t seed) const {
  const std::vector<rt::Kernel>& shapes = executable.plan.kernels;
  if (gpu_) return gpu_->load(executable.code, shapes);
  std::unique_ptr<rt::Kernels> kernels;
  onLargeStack([&] {
    kernels = target_ == Target::Sim ? host::loadSimKernels(executable.code, shapes, seed)
                                     : host::loadCpuKernels(executable.code, shapes);
  });
  return rt::loadOnHost(hostLane_, withOwnStack(std::move(kernels)));
}

}  // namespace pipec::driver
