#include <new>
#include <unordered_map>

#include "compiler/devices/host/Devices.h"
#include "compiler/devices/host/HostDevice.h"
#include "compiler/devices/host/Mapping.h"

namespace pipec::host {
namespace {

constexpr std::align_val_t kCacheLine{64};
/// From here on, huge pages save more in faults than the system calls cost.
constexpr size_t kMappedBytes = size_t{4} << 20;

class CpuDevice final : public HostDevice {
 public:
  std::string_view kind() const override { return "cpu"; }
  bool sharesHostMemory() const override { return true; }

 private:
  std::byte* obtain(size_t bytes) override {
    if (bytes < kMappedBytes) return static_cast<std::byte*>(operator new(bytes, kCacheLine));
    Mapping mapping(bytes);
    std::byte* block = mapping.bytes().data();
    mappings_.emplace(block, std::move(mapping));
    return block;
  }

  void discard(std::byte* block) noexcept override {
    if (mappings_.erase(block) == 0) operator delete(block, kCacheLine);
  }

  std::unordered_map<std::byte*, Mapping> mappings_;
};

}  // namespace

std::unique_ptr<rt::Device> makeCpuDevice() { return std::make_unique<CpuDevice>(); }

}  // namespace pipec::host
