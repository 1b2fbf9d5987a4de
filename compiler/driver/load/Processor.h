// The choice of a device, and how code gets onto it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "compiler/stages/Compiler.h"
#include "runtime/api/Program.h"

namespace pipec::rt {
class Gpu;
}

namespace pipec::driver {

enum class DeviceChoice : uint8_t { Auto, Gpu, Cpu, Sim };

/// Why a script cannot run on this machine's GPU.
struct NoGpu : rt::Error {
  explicit NoGpu(const std::string& reason) : Error(Kind::Device, reason) {}
};

/// A GPU, the CPU or the simulator, open for one program after another. Copies are the same device.
class Processor {
 public:
  /// Call it on the thread whose CUDA context should count, if `gpu` is `PIPEC_CURRENT_GPU`. Throws `NoGpu` only if the
  /// choice is `Gpu`.
  Processor(DeviceChoice choice, int32_t gpu);
  /// The CPU, in place of a GPU that does not serve.
  explicit Processor(std::string whyNotGpu);

  /// As `gpu: found NVIDIA H100`, or `cpu`, with any reason.
  std::string describe() const;
  bool isGpu() const { return target_ == Target::Gpu; }
  /// The options, with this device's target and architecture.
  CompileOptions aim(CompileOptions options) const;

  /// Values that are made on it serve every program that the processor loads.
  std::shared_ptr<rt::Device> openDevice() const;
  rt::Loaded load(const Executable& executable, uint64_t seed) const;

 private:
  Target target_ = Target::Cpu;
  int arch_ = 0;
  std::string whyNotGpu_;
  std::shared_ptr<rt::Gpu> gpu_;
  std::shared_ptr<rt::Device> hostDevice_;
};

}  // namespace pipec::driver
