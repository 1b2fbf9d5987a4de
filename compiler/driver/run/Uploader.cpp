#include "compiler/driver/run/Uploader.h"

#include <algorithm>
#include <atomic>

#include "runtime/host/Resources.h"

namespace pipec::driver {
namespace {

// tools/bench/streaming.py on an H100: with these a sum streams at 30 GB/s. With pieces of 2 MiB, two of which outgrow
// a core's cache, it is 21, and with smaller ones the driver's calls become the limit. 8 lanes give 18, and 14 give 26.
constexpr size_t kPieceBytes = size_t{1} << 20;
constexpr size_t kMostLanes = 12;

}  // namespace

struct Uploader::Piece {
  const InputSource* input;
  rt::HostColumn from;
  int itemBytes;
  rt::Address to;
  size_t offset;  ///< Within the packed column.
};

Uploader::Uploader(rt::cuda::CudaGpu& gpu)
    : lanes_(std::min<size_t>(host::usableThreads(), kMostLanes)),
      pool_(gpu),
      queue_(gpu.context(), lanes_, kPieceBytes),
      workers_(lanes_ + 1) {}

Upload Uploader::start(std::span<const LargeInput> inputs, std::span<const rt::HostValue> chunks) {
  struct Flight {
    std::vector<Piece> pieces;
    std::atomic<size_t> sent = 0;
    std::function<void()> land = [] {};
  };
  const auto flight = std::make_shared<Flight>();
  Upload upload;
  for (size_t i = 0; i < inputs.size(); ++i) {
    rt::DeviceValue& value = upload.values.emplace_back(1, std::get<Word>(chunks[i][0]));
    const std::vector<rt::Leaf> leaves = leavesOf(inputs[i].input->declared.type);
    for (size_t leaf = 1; leaf < leaves.size(); ++leaf) {
      const auto& column = std::get<rt::HostColumn>(chunks[i][leaf]);
      const int itemBytes = bytesOf(leaves[leaf].scalar);
      const size_t bytes = column.count * itemBytes;
      const rt::Block block = pool_.take(bytes);
      value.emplace_back(rt::DeviceColumn{{*block, column.count, itemBytes}, block});
      for (size_t offset = 0; offset < bytes; offset += kPieceBytes) {
        flight->pieces.push_back({inputs[i].input, column, itemBytes, *block, offset});
      }
    }
  }
  std::vector<std::shared_future<void>> sending;
  for (const Piece& piece : flight->pieces) {
    sending.emplace_back(workers_.submit([this, flight, &piece] {
      send(piece);
      if (++flight->sent == flight->pieces.size()) flight->land = queue_.mark();
    }));
  }
  upload.wait = [flight, sending = std::move(sending)] {
    for (const auto& piece : sending) piece.get();
    flight->land();
  };
  return upload;
}

void Uploader::send(const Piece& piece) {
  // A thread keeps to one lane, whose buffers then stay in its cache. The workers end with the uploader.
  thread_local const size_t lane = lanesTaken_++;
  const auto& [input, from, itemBytes, to, offset] = piece;
  queue_.send(lane, to + offset, std::min(kPieceBytes, from.count * itemBytes - offset),
              [&](std::span<std::byte> bytes) {
                input->copyItems(bytes, from, static_cast<int64_t>(offset) / itemBytes, itemBytes);
              });
}

}  // namespace pipec::driver
