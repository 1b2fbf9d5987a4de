// Large copies between the host and a GPU. The driver would move ordinary memory through pinned memory on one thread,
// at a fraction of the link's speed. Here several threads fill or drain pinned buffers while the GPU copies the others.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "runtime/cuda/GpuContext.h"

namespace pipec::rt::cuda {

/// Its copies use streams of their own, so they wait for no other work. Each is complete when its call returns.
class Staging {
 public:
  explicit Staging(GpuContext context) : context_(std::move(context)) {}

  /// Whether a copy of this memory is faster through here. Needs a current context.
  static bool helps(std::span<const std::byte> host);

  void upload(Address to, std::span<const std::byte> from);
  void download(std::span<std::byte> to, Address from);

 private:
  /// One thread's, made when it is first needed.
  struct Lane {
    std::shared_ptr<std::byte> buffer;
    std::shared_ptr<OpaqueStream> stream;
  };
  using Move = std::function<void(std::span<std::byte> piece, size_t offset, Stream stream)>;

  void inPieces(size_t bytes, const Move& move);

  GpuContext context_;
  std::vector<Lane> lanes_;
};

}  // namespace pipec::rt::cuda
