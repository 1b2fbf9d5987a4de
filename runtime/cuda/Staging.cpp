#include "runtime/cuda/Staging.h"

#include <algorithm>
#include <cstring>
#include <thread>
#include <utility>

namespace pipec::rt::cuda {
namespace {

// tools/bench/streaming.py on an H100: with these a sum streams at 30 GB/s. With pieces of 2 MiB, two of which outgrow
// a core's cache, it is 21, and with smaller ones the driver's calls become the limit. 8 lanes give 18, and 14 give 26.
constexpr size_t kPieceBytes = 1 << 20;
constexpr size_t kMostLanes = 12;
constexpr size_t kLaneBytes = 2 * kPieceBytes;
/// A thread and its pinned buffer take about as long to set up as this much takes to copy.
constexpr size_t kLeastBytesPerLane = 8 << 20;

void require(Status status) { check(status, "copy between the host and the GPU"); }

/// The driver gives a type of zero to memory that it does not know.
bool isPinned(const std::byte* memory) {
  PointerAttribute attribute = PointerAttribute::MemoryType;
  unsigned type = 0;
  void* answer = &type;
  require(driver().cuPointerGetAttributes(1, &attribute, &answer, reinterpret_cast<Address>(memory)));
  return type != 0;
}

}  // namespace

size_t Staging::lanesFor(std::span<const std::byte> host) {
  if (host.size() < 2 * kLeastBytesPerLane || isPinned(host.data())) return 0;
  // Even one processor has two lanes, to drain one buffer while the other is copied.
  return std::min(host.size() / kLeastBytesPerLane,
                  std::clamp<size_t>(std::thread::hardware_concurrency(), 2, kMostLanes));
}

Staging::Staging(GpuContext context, size_t lanes) : context_(std::move(context)), lanes_(std::min(lanes, kMostLanes)) {
  const BlockingScope scope = context_.enterToBlock();
  pinned_ = context_.pin(lanes_.size() * kLaneBytes);
  stream_ = context_.makeStream();
  std::byte* next = pinned_.get();
  for (Lane& lane : lanes_) {
    lane.buffer = std::exchange(next, next + kLaneBytes);
    for (auto& event : lane.copied) event = context_.makeEvent(/*keepsTime=*/false);
  }
}

std::function<void()> Staging::start(host::ThreadPool& workers, std::vector<Upload> uploads) {
  struct Flight {
    std::vector<Upload> uploads;
    std::shared_ptr<OpaqueEvent> landed;
    std::atomic<size_t> bytesLeft = 0;
  };
  const BlockingScope scope = context_.enterToBlock();
  const auto flight = std::make_shared<Flight>(std::move(uploads), context_.makeEvent(/*keepsTime=*/false));
  for (const Upload& upload : flight->uploads) flight->bytesLeft += upload.bytes;
  std::vector<std::shared_future<void>> sending;
  for (const Upload& upload : flight->uploads) {
    for (size_t offset = 0; offset < upload.bytes; offset += kPieceBytes) {
      sending.emplace_back(workers.submit([this, flight, &upload, offset] {
        const BlockingScope working = context_.enterToBlock();
        const size_t bytes = std::min(kPieceBytes, upload.bytes - offset);
        send(upload, offset, bytes);
        if ((flight->bytesLeft -= bytes) == 0) require(driver().cuEventRecord(flight->landed.get(), stream_.get()));
      }));
    }
  }
  return [context = context_, flight, sending = std::move(sending)] {
    for (const auto& piece : sending) piece.get();
    const BlockingScope waiting = context.enterToBlock();
    require(driver().cuEventSynchronize(flight->landed.get()));
  };
}

void Staging::upload(Address to, std::span<const std::byte> from) {
  const auto fill = [&](std::span<std::byte> piece, size_t at) { std::memcpy(piece.data(), &from[at], piece.size()); };
  host::ThreadPool workers = makeWorkers();
  start(workers, {{to, from.size(), fill}})();
}

void Staging::download(std::span<std::byte> to, Address from) {
  host::ThreadPool workers = makeWorkers();
  std::vector<std::future<void>> receiving;
  for (size_t at = 0; at < to.size(); at += kLaneBytes) {
    const std::span piece = to.subspan(at, std::min(kLaneBytes, to.size() - at));
    receiving.push_back(workers.submit([=, this] { receive(piece, from + at); }));
  }
  for (std::future<void>& piece : receiving) piece.get();
}

/// A thread keeps to one lane, whose buffers then stay in its cache. The workers of a pool get consecutive numbers.
Staging::Lane& Staging::ownLane() {
  thread_local const size_t number = lanesTaken_++;
  return lanes_[number % lanes_.size()];
}

void Staging::send(const Upload& upload, size_t offset, size_t bytes) {
  auto& [buffer, copied, next] = ownLane();
  std::byte* piece = buffer + (next * kPieceBytes);
  require(driver().cuEventSynchronize(copied[next].get()));
  upload.fill({piece, bytes}, offset);
  require(driver().cuMemcpyHtoDAsync(upload.to + offset, piece, bytes, stream_.get()));
  require(driver().cuEventRecord(copied[next].get(), stream_.get()));
  next = 1 - next;
}

void Staging::receive(std::span<std::byte> to, Address from) {
  const BlockingScope scope = context_.enterToBlock();
  const Lane& lane = ownLane();
  require(driver().cuMemcpyDtoHAsync(lane.buffer, from, to.size(), stream_.get()));
  require(driver().cuEventRecord(lane.copied[0].get(), stream_.get()));
  require(driver().cuEventSynchronize(lane.copied[0].get()));
  std::memcpy(to.data(), lane.buffer, to.size());
}

}  // namespace pipec::rt::cuda
