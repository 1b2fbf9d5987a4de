#include "runtime/cuda/CopyQueue.h"

#include <utility>

namespace pipec::rt::cuda {
namespace {

constexpr std::string_view kCopy = "copy to the GPU";

}  // namespace

CopyQueue::CopyQueue(GpuContext context, size_t lanes, size_t pieceBytes)
    : context_(std::move(context)), lanes_(lanes) {
  const BlockingScope scope = context_.enterToBlock();
  pinned_ = context_.pin(2 * lanes * pieceBytes);
  stream_ = context_.makeStream();
  std::byte* next = pinned_.get();
  for (auto& lane : lanes_) {
    for (Slot& slot : lane) slot = {std::exchange(next, next + pieceBytes), context_.makeEvent(/*keepsTime=*/false)};
  }
}

void CopyQueue::send(size_t lane, Address to, size_t bytes, const Fill& fill) {
  const BlockingScope scope = context_.enterToBlock();
  auto& [slot, other] = lanes_[lane];
  check(driver().cuEventSynchronize(slot.emptied.get()), kCopy);
  fill({slot.buffer, bytes});
  check(driver().cuMemcpyHtoDAsync(to, slot.buffer, bytes, stream_.get()), kCopy);
  check(driver().cuEventRecord(slot.emptied.get(), stream_.get()), kCopy);
  std::swap(slot, other);
}

std::function<void()> CopyQueue::mark() const {
  const BlockingScope scope = context_.enterToBlock();
  std::shared_ptr<OpaqueEvent> event = context_.makeEvent(/*keepsTime=*/false);
  check(driver().cuEventRecord(event.get(), stream_.get()), kCopy);
  return [context = context_, event = std::move(event)] {
    const BlockingScope waiting = context.enterToBlock();
    check(driver().cuEventSynchronize(event.get()), kCopy);
  };
}

}  // namespace pipec::rt::cuda
