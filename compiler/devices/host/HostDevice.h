// What the CPU and the simulator have in common: memory that is the host's own.
#pragma once

#include <cstddef>
#include <mutex>
#include <span>

#include "runtime/host/Forks.h"
#include "runtime/machine/Device.h"

namespace pipec::host {

/// Work is done by the time that the call asking for it returns, so one device serves any number of calls at once.
class HostDevice : public rt::Device {
 public:
  rt::Address allocate(size_t bytes) final;
  void release(rt::Address block, size_t bytes) noexcept final;

  void zero(rt::Address to, size_t bytes) final;
  void copy(const rt::ColumnCopy& copy) final;
  void gather(const rt::ColumnCopy& column) final { copy(column); }
  void put(std::span<const rt::WordCopy> words) final;
  void check(const rt::OffsetsCheck& check) final;
  void upload(rt::Address to, std::span<const std::byte> from) final;
  void download(std::span<std::byte> to, rt::Address from) override;

 protected:
  /// Throws `std::bad_alloc` if the system refuses.
  virtual std::byte* obtain(size_t bytes) = 0;
  virtual void discard(std::byte* block) noexcept = 0;

  static void fill(std::span<std::byte> bytes, std::byte value);

  /// Makes threads take turns at what the device keeps track of. `obtain` and `discard` are called so.
  template <typename Work>
  auto alone(Work work) {
    const auto delay = rt::delayForks();
    const std::lock_guard lock(mutex_);
    return work();
  }

 private:
  std::mutex mutex_;
};

}  // namespace pipec::host
