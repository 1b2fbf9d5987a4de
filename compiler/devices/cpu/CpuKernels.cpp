#include <array>
#include <thread>
#include <vector>

#include "compiler/backend/Jit.h"
#include "compiler/devices/host/Abi.h"
#include "compiler/devices/host/Devices.h"
#include "runtime/host/ThreadPool.h"

namespace pipec::host {
namespace {

/// The same on every machine, so that float results do not depend on the number of threads.
constexpr int64_t kResidency = 64;

class CpuKernels final : public rt::Kernels {
 public:
  CpuKernels(std::string_view object, std::span<const rt::Kernel> kernels)
      : jit_(object, std::array{backend::Symbol("pipecCpuPause", pipecCpuPause)}) {
    for (const rt::Kernel& kernel : kernels) entries_.push_back(jit_.function<CpuKernel>(kernel.name));
  }

  int64_t residency(uint32_t) override { return kResidency; }

  void launch(uint32_t kernel, rt::Grid grid, std::span<const Word> arguments) override {
    const int64_t blocks = grid.blocks;
    CpuKernel entry = entries_.at(kernel);
    const auto run = [&](int64_t block) {
      if (!isInterrupted(arguments[0])) entry(arguments.data(), block, blocks);
    };
    // A script on little data then never starts the pool.
    if (blocks == 1) {
      run(0);
    } else {
      ThreadPool::shared().forEach(blocks, run);
    }
  }

 private:
  backend::Jit jit_;
  std::vector<CpuKernel> entries_;
};

}  // namespace

// The awaited block's thread may need this very processor, if the machine is busy.
void pipecCpuPause() { std::this_thread::yield(); }

std::unique_ptr<rt::Kernels> loadCpuKernels(std::string_view object, std::span<const rt::Kernel> kernels) {
  return std::make_unique<CpuKernels>(object, kernels);
}

}  // namespace pipec::host
