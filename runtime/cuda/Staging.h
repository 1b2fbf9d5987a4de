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
  /// Fills or drains the piece that starts `offset` bytes into the whole. Several threads call it, in no set order.
  using Visit = std::function<void(std::span<std::byte> piece, size_t offset)>;

  explicit Staging(GpuContext context) : context_(std::move(context)) {}

  /// Whether a copy of this memory is faster through here. Needs a current context.
  static bool helps(std::span<const std::byte> host);

  void upload(Address to, size_t bytes, const Visit& fill);
  void download(Address from, size_t bytes, const Visit& drain);

 private:
  /// One thread's, made when it is first needed.
  struct Lane {
    std::shared_ptr<void> buffer;
    std::shared_ptr<OpaqueStream> stream;
  };
  using Move = std::function<void(std::span<std::byte> piece, size_t offset, Stream stream)>;

  void prepare(Lane& lane) const;
  void inPieces(size_t bytes, const Move& move);

  GpuContext context_;
  std::vector<Lane> lanes_;
};

}  // namespace pipec::rt::cuda
