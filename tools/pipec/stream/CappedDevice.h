// Holds a run to a limit where its needs depend on its items, and so could not be foreseen.
#pragma once

#include <algorithm>
#include <utility>

#include "runtime/machine/Device.h"
#include "runtime/values/Error.h"
#include "tools/pipec/stream/Size.h"

namespace pipec::stream {

/// Caps each block and not their sum, which would depend on how far other threads have got.
class CappedDevice final : public rt::Device {
 public:
  CappedDevice(rt::Device& real, size_t bytes) : real_(real) { capAt(bytes); }

  rt::Device& uncapped() const { return real_; }
  void capAt(size_t bytes) {
    cap_ = std::max(bytes, kLeastCap);
    refused_ = 0;
  }
  /// From now on allows the last block that it refused. Returns false if there is none.
  bool relent() { return std::exchange(cap_, std::max(cap_, refused_)) < refused_; }

  rt::Address allocate(size_t bytes) override {
    if (bytes <= cap_) return real_.allocate(bytes);
    refused_ = bytes;
    throw rt::Error(rt::Error::Kind::Memory, "out of memory: the run needs an array of " + formatSize(bytes) +
                                                 ", more than --memory-limit allows");
  }

  std::string_view kind() const override { return real_.kind(); }
  bool sharesHostMemory() const override { return real_.sharesHostMemory(); }
  void release(rt::Address block, size_t bytes) noexcept override { real_.release(block, bytes); }
  void zero(rt::Address to, size_t bytes) override { real_.zero(to, bytes); }
  void copy(rt::Address to, const rt::Column& from, size_t itemBytes) override { real_.copy(to, from, itemBytes); }
  void upload(rt::Address to, std::span<const std::byte> from) override { real_.upload(to, from); }
  void download(std::span<std::byte> to, rt::Address from) override { real_.download(to, from); }
  double time(const std::function<void()>& ask) override { return real_.time(ask); }

 private:
  /// Smaller blocks are lost among what the process takes anyway.
  static constexpr size_t kLeastCap = size_t{1} << 20;

  rt::Device& real_;
  size_t cap_ = 0;
  size_t refused_ = 0;
};

}  // namespace pipec::stream
