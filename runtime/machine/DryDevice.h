// A device that has no memory and runs no kernels, so that a run on it only shows what memory it would take.
#pragma once

#include "runtime/machine/Device.h"

namespace pipec::rt {

class DryDevice : public Device, public Kernels {
 public:
  /// Of the kernels, only the residency is asked. Without them, the device is a large GPU.
  DryDevice(bool sharesHostMemory, Kernels* real) : sharesHostMemory_(sharesHostMemory), real_(real) {}

  std::string_view kind() const override { return "dry"; }
  bool sharesHostMemory() const override { return sharesHostMemory_; }
  // Blocks need only be told apart.
  Address allocate(size_t) override { return next_ += kSpacing; }
  void release(Address, size_t) noexcept override {}
  void zero(Address, size_t) override {}
  void copy(const ColumnCopy&) override {}
  void gather(const ColumnCopy&) override {}
  void put(std::span<const WordCopy>) override {}
  void check(const OffsetsCheck&) override {}
  void upload(Address, std::span<const std::byte>) override {}
  void download(std::span<std::byte>, Address) override {
    throw Error(Error::Kind::Call,
                "the run must wait for the device, so its temporary memory cannot be known beforehand: use an "
                "allocator, or the call's own pool");
  }

  int64_t residency(uint32_t kernel) override { return real_ ? real_->residency(kernel) : kLargeResidency; }
  void launch(uint32_t, Grid, std::span<const Word>) override {}

 private:
  static constexpr Address kSpacing = Address{1} << 32;
  static constexpr int64_t kLargeResidency = 1024;

  bool sharesHostMemory_;
  Kernels* real_;
  Address next_ = Address{1} << 63;
};

}  // namespace pipec::rt
