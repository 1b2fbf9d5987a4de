#include "runtime/api/Gpu.h"

#include <array>

namespace pipec::rt {
namespace {

/// Code on a device's stream, whichever that is by the time of a launch.
class GpuKernels final : public Kernels {
 public:
  GpuKernels(std::shared_ptr<const cuda::GpuCode> code, const Device& device)
      : code_(std::move(code)), device_(static_cast<const cuda::CudaGpu&>(device)) {}

  int64_t residency(uint32_t kernel) override { return code_->residency(kernel); }
  void launch(uint32_t kernel, Grid grid, std::span<const Word> arguments) override {
    code_->launch(kernel, grid, arguments, device_.stream());
  }

 private:
  std::shared_ptr<const cuda::GpuCode> code_;
  const cuda::CudaGpu& device_;
};

int32_t checked(int32_t number) {
  if (number < PIPEC_CURRENT_GPU) throw Error(Error::Kind::Call, "there is no GPU " + std::to_string(number));
  return number;
}

}  // namespace

Gpu::Gpu(int32_t number) : context_(checked(number)) {}

std::string Gpu::name() const {
  std::array<char, 256> name{};
  cuda::check(cuda::driver().cuDeviceGetName(name.data(), name.size() - 1, context_.gpu()), "query the GPU");
  return name.data();
}

/// Beforehand, because loading may wait for the device, which a run must not.
void Gpu::loadMovers() {
  if (!movers_) movers_ = std::make_shared<cuda::Movers>(context_);
}

std::shared_ptr<cuda::CudaGpu> Gpu::openDevice() {
  loadMovers();
  return std::make_shared<cuda::CudaGpu>(context_, movers_);
}

Loaded Gpu::load(const std::string& ptx, std::span<const Kernel> kernels) {
  const auto code = std::make_shared<const cuda::GpuCode>(context_, ptx, kernels);
  loadMovers();
  return {"gpu", context_.gpu(), [gpu = *this]() mutable { return gpu.openDevice(); },
          [code](const Device& device) { return std::make_shared<GpuKernels>(code, device); }};
}

}  // namespace pipec::rt
