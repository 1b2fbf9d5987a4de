#include <array>
#include <vector>

#include "compiler/backend/Jit.h"
#include "compiler/devices/host/Abi.h"
#include "compiler/devices/host/Devices.h"
#include "compiler/devices/sim/Simulator.h"

namespace pipec::host {
namespace {

std::array<backend::Symbol, 4> threadOperations() {
  return {{{"pipecSimBarrier", pipecSimBarrier},
           {"pipecSimShuffle", pipecSimShuffle},
           {"pipecSimBallot", pipecSimBallot},
           {"pipecSimPause", pipecSimPause}}};
}

class SimKernels final : public rt::Kernels {
 public:
  SimKernels(std::string_view object, std::span<const rt::Kernel> kernels, uint64_t seed)
      : jit_(object, threadOperations()), kernels_(kernels.begin(), kernels.end()), simulator_(seed) {
    for (const rt::Kernel& kernel : kernels) entries_.push_back(jit_.function<SimKernel>(kernel.name));
  }

  int64_t residency(uint32_t) override { return sim::Simulator::kResidency; }

  void launch(uint32_t kernel, rt::Grid grid, std::span<const Word> arguments) override {
    simulator_.launch({kernels_.at(kernel).name, grid.threads, grid.sharedBytes},
                      {entries_.at(kernel), arguments.data(), arguments[0]}, grid.blocks);
  }

 private:
  backend::Jit jit_;
  std::vector<rt::Kernel> kernels_;
  std::vector<SimKernel> entries_;
  sim::Simulator simulator_;
};

}  // namespace

std::unique_ptr<rt::Kernels> loadSimKernels(std::string_view object, std::span<const rt::Kernel> kernels,
                                            uint64_t seed) {
  return std::make_unique<SimKernels>(object, kernels, seed);
}

}  // namespace pipec::host
