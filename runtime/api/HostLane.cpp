#include <algorithm>
#include <cstring>
#include <mutex>

#include "runtime/api/Program.h"
#include "runtime/host/Forks.h"

namespace pipec::rt {
namespace {

template <typename Item>
Item* at(Address address) {
  return reinterpret_cast<Item*>(address);
}

/// Work is done by the time that it has been asked for, so one lane serves every call. It makes them take turns at
/// what the device keeps track of.
class HostLane final : public Lane {
 public:
  explicit HostLane(std::unique_ptr<Device> device) : device_(std::move(device)) {}

  void copy(const ColumnCopy& copy) override {
    if (copy.toStride == copy.itemBytes) return device_->copy(copy.to, copy.from, copy.itemBytes);
    for (int64_t i = 0; i < copy.from.count; ++i) {
      std::memcpy(at<void>(copy.to + i * copy.toStride), at<void>(copy.from.address + i * copy.from.stride),
                  copy.itemBytes);
    }
  }

  void gather(const ColumnCopy& column) override { copy(column); }

  void put(std::span<const WordCopy> words) override {
    for (const WordCopy& word : words) {
      std::memcpy(at<void>(word.to), word.from != 0 ? at<Word>(word.from) : &word.word, word.bytes);
    }
  }

  void check(const OffsetsCheck& check) override {
    Word* frame = at<Word>(check.frame);
    int64_t before = 0;
    for (int64_t i = 0; i < check.from.count; ++i) {
      const Address from = check.from.address + i * check.from.stride;
      const int64_t offset = check.itemBytes == sizeof(int64_t) ? *at<int64_t>(from) : *at<int32_t>(from);
      if ((offset < before || offset > check.limit) && frame[kFailureSlot.id] == 0) {
        std::ranges::copy(std::initializer_list<Word>{kBadOffsets, check.input, static_cast<Word>(i),
                                                      static_cast<Word>(offset), static_cast<Word>(check.limit)},
                          frame + kFailureSlot.id);
      }
      at<int64_t>(check.to)[i] = std::clamp<int64_t>(offset, 0, check.limit);
      before = offset;
    }
  }

 private:
  std::string_view kind() const override { return device_->kind(); }
  bool sharesHostMemory() const override { return device_->sharesHostMemory(); }
  void zero(Address to, size_t bytes) override { device_->zero(to, bytes); }
  void copy(Address to, const Column& from, size_t itemBytes) override { device_->copy(to, from, itemBytes); }
  void upload(Address to, std::span<const std::byte> from) override { device_->upload(to, from); }

  Address allocate(size_t bytes) override {
    const auto delay = delayForks();
    const std::lock_guard lock(memory_);
    return device_->allocate(bytes);
  }

  void release(Address block, size_t bytes) noexcept override {
    const auto delay = delayForks();
    const std::lock_guard lock(memory_);
    device_->release(block, bytes);
  }

  void download(std::span<std::byte> to, Address from) override {
    const auto delay = delayForks();
    const std::lock_guard lock(memory_);
    device_->download(to, from);
  }

  std::unique_ptr<Device> device_;
  std::mutex memory_;
};

class KernelsInTurn final : public Kernels {
 public:
  explicit KernelsInTurn(std::unique_ptr<Kernels> kernels) : kernels_(std::move(kernels)) {}

  int64_t residency(uint32_t kernel) override { return kernels_->residency(kernel); }

  void launch(uint32_t kernel, int64_t blocks, std::span<const Word> arguments) override {
    const std::lock_guard lock(launching_);
    kernels_->launch(kernel, blocks, arguments);
  }

 private:
  std::unique_ptr<Kernels> kernels_;
  ProcessMutex launching_;
};

}  // namespace

std::shared_ptr<Lane> makeHostLane(std::unique_ptr<Device> device) {
  return std::make_shared<HostLane>(std::move(device));
}

Loaded loadOnHost(const std::shared_ptr<Lane>& lane, std::unique_ptr<Kernels> kernels) {
  return {std::string(lane->kind()), -1, [lane] { return lane; },
          [shared = std::make_shared<KernelsInTurn>(std::move(kernels))](const Lane&) { return shared; }};
}

}  // namespace pipec::rt
