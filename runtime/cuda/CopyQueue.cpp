#include "runtime/cuda/CopyQueue.h"

#include <utility>

namespace pipec::rt::cuda {
namespace {

constexpr unsigned kEventWithoutTiming = 2;
constexpr std::string_view kCopy = "copy to the GPU";

}  // namespace

CopyQueue::CopyQueue(GpuContext context, size_t lanes, size_t pieceBytes)
    : context_(std::move(context)), lanes_(lanes) {
  const ContextScope scope = context_.enter();
  void* memory = nullptr;
  check(driver().cuMemHostAlloc(&memory, 2 * lanes * pieceBytes, 0), "allocate pinned memory");
  pinned_ = context_.own(memory, driver().cuMemFreeHost);
  Stream stream = nullptr;
  check(driver().cuStreamCreate(&stream, kStreamNonBlocking), "create a stream");
  // The copies must end before their buffers go.
  stream_ = context_.own<OpaqueStream>(stream, [](Stream ended) {
    driver().cuStreamSynchronize(ended);
    return driver().cuStreamDestroy(ended);
  });
  auto* next = static_cast<std::byte*>(memory);
  for (auto& lane : lanes_) {
    for (Slot& slot : lane) slot = {std::exchange(next, next + pieceBytes), makeEvent()};
  }
}

void CopyQueue::send(size_t lane, Address to, size_t bytes, const Fill& fill) {
  const ContextScope scope = context_.enter();
  auto& [slot, other] = lanes_[lane];
  check(driver().cuEventSynchronize(slot.emptied.get()), kCopy);
  fill({slot.buffer, bytes});
  check(driver().cuMemcpyHtoDAsync(to, slot.buffer, bytes, stream_.get()), kCopy);
  check(driver().cuEventRecord(slot.emptied.get(), stream_.get()), kCopy);
  std::swap(slot, other);
}

std::function<void()> CopyQueue::mark() const {
  const ContextScope scope = context_.enter();
  std::shared_ptr<OpaqueEvent> event = makeEvent();
  check(driver().cuEventRecord(event.get(), stream_.get()), kCopy);
  return [context = context_, event = std::move(event)] {
    const ContextScope waiting = context.enter();
    check(driver().cuEventSynchronize(event.get()), kCopy);
  };
}

std::shared_ptr<OpaqueEvent> CopyQueue::makeEvent() const {
  Event event = nullptr;
  check(driver().cuEventCreate(&event, kEventWithoutTiming), "create an event");
  return context_.own(event, driver().cuEventDestroy);
}

size_t freeMemory(const GpuContext& context) {
  const ContextScope scope = context.enter();
  size_t free = 0;
  size_t total = 0;
  check(driver().cuMemGetInfo(&free, &total), "query the GPU's memory");
  return free;
}

}  // namespace pipec::rt::cuda
