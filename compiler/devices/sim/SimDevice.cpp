#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <unordered_map>
#include <utility>

#include "compiler/devices/host/Devices.h"
#include "compiler/devices/host/HostDevice.h"
#include "compiler/devices/host/Mapping.h"
#include "compiler/devices/sim/Poison.h"

namespace pipec::host {
namespace {

/// A block ends against a page that faults. What pages and alignment leave around it must keep its poison.
struct GuardedBlock {
  Mapping mapping;
  size_t size;

  std::byte* start() const { return mapping.tail(size); }

  bool intact() const {
    auto poisoned = [](std::byte value) { return value == sim::kPoison; };
    std::span<std::byte> pages = mapping.bytes();
    return std::all_of(pages.data(), start(), poisoned) &&
           std::all_of(start() + size, pages.data() + pages.size(), poisoned);
  }
};

class SimDevice final : public HostDevice {
 public:
  std::string_view kind() const override { return "sim"; }
  bool sharesHostMemory() const override { return false; }

  void download(std::span<std::byte> to, rt::Address from) override {
    const std::optional<size_t> size = alone([&] {
      for (const auto& [start, block] : blocks_) inspect(block);
      return std::exchange(damagedSize_, std::nullopt);
    });
    if (size) {
      throw std::logic_error(fmt::format("a simulated kernel wrote outside a buffer of {} bytes", *size));
    }
    HostDevice::download(to, from);
  }

 private:
  std::byte* obtain(size_t bytes) override {
    GuardedBlock block{Mapping(bytes), bytes};
    fill(block.mapping.bytes(), sim::kPoison);
    std::byte* start = block.start();
    blocks_.emplace(start, std::move(block));
    return start;
  }

  void discard(std::byte* start) noexcept override {
    if (auto entry = blocks_.extract(start)) inspect(entry.mapped());
  }

  void inspect(const GuardedBlock& block) {
    if (!block.intact()) damagedSize_ = block.size;
  }

  std::unordered_map<std::byte*, GuardedBlock> blocks_;
  std::optional<size_t> damagedSize_;  ///< As on a GPU, a fault is reported when the host next waits.
};

}  // namespace

std::unique_ptr<rt::Device> makeSimDevice() { return std::make_unique<SimDevice>(); }

}  // namespace pipec::host
