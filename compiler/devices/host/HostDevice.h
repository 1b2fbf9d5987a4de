// What the CPU and the simulator have in common: memory that is the host's own.
#pragma once

#include <cstddef>
#include <span>

#include "runtime/machine/Device.h"

namespace pipec::host {

/// Work is done by the time that the call asking for it returns.
class HostDevice : public rt::Device {
 public:
  rt::Address allocate(size_t bytes) final;
  void release(rt::Address block, size_t bytes) noexcept final;

  void zero(rt::Address to, size_t bytes) final;
  void copy(rt::Address to, const rt::Column& from, size_t itemBytes) final;
  void upload(rt::Address to, std::span<const std::byte> from) final;
  void download(std::span<std::byte> to, rt::Address from) override;

 protected:
  /// Throws `std::bad_alloc` if the system refuses.
  virtual std::byte* obtain(size_t bytes) = 0;
  virtual void discard(std::byte* block) noexcept = 0;

  static void fill(std::span<std::byte> bytes, std::byte value);
};

}  // namespace pipec::host
