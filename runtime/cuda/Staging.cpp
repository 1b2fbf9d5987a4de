#include "runtime/cuda/Staging.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <thread>

#include "runtime/host/ThreadPool.h"

namespace pipec::rt::cuda {
namespace {

// To an H100, 1 GiB takes 38 ms so. Pieces of 512 KiB take 62 ms, and 14 lanes 35 ms.
constexpr size_t kPieceBytes = 2 << 20;
constexpr size_t kMostLanes = 8;
/// A thread and its pinned buffer take about as long to set up as this much takes to copy.
constexpr size_t kLeastBytesPerLane = 8 << 20;

void finish(Stream stream) { check(driver().cuStreamSynchronize(stream), "copy between the host and the GPU"); }

}  // namespace

bool Staging::helps(std::span<const std::byte> host) {
  if (host.size() < 2 * kLeastBytesPerLane) return false;
  // This succeeds only for memory that is pinned already.
  unsigned flags = 0;
  return driver().cuMemHostGetFlags(&flags, host.data()) != Status::Success;
}

void Staging::upload(Address to, std::span<const std::byte> from) {
  inPieces(from.size(), [&](std::span<std::byte> piece, size_t offset, Stream stream) {
    std::memcpy(piece.data(), &from[offset], piece.size());
    check(driver().cuMemcpyHtoDAsync(to + offset, piece.data(), piece.size(), stream), "copy to the GPU");
    finish(stream);
  });
}

void Staging::download(std::span<std::byte> to, Address from) {
  inPieces(to.size(), [&](std::span<std::byte> piece, size_t offset, Stream stream) {
    check(driver().cuMemcpyDtoHAsync(piece.data(), from + offset, piece.size(), stream), "copy from the GPU");
    finish(stream);
    std::memcpy(&to[offset], piece.data(), piece.size());
  });
}

void Staging::inPieces(size_t bytes, const Move& move) {
  // Even one processor has two lanes, to fill one buffer while the other is copied.
  const size_t most = std::clamp<size_t>(std::thread::hardware_concurrency(), 2, kMostLanes);
  const size_t lanes = std::clamp<size_t>(bytes / kLeastBytesPerLane, 1, most);
  lanes_.resize(std::max(lanes, lanes_.size()));
  std::atomic<size_t> next = 0;
  const auto work = [&](size_t number) {
    const BlockingScope scope = context_.enterToBlock();
    auto& [buffer, stream] = lanes_[number];
    if (!buffer) buffer = context_.pin(kPieceBytes);
    if (!stream) stream = context_.makeStream();
    for (size_t offset = 0; (offset = next.fetch_add(kPieceBytes)) < bytes;) {
      move({buffer.get(), std::min(kPieceBytes, bytes - offset)}, offset, stream.get());
    }
  };
  // These threads mostly wait for the GPU, so they are not those that run kernels.
  host::ThreadPool threads(lanes);
  std::deque<host::Errand> errands;
  for (size_t number = 0; number < lanes; ++number) errands.emplace_back([&, number] { work(number); }, threads);
  for (host::Errand& errand : errands) errand.finish();
}

}  // namespace pipec::rt::cuda
