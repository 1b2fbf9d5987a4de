#include "compiler/driver/run/Feeder.h"

namespace pipec::driver {
namespace {

/// Spares the thread that computes both the wait for the disk and the packing.
void prepareForHost(rt::HostValue& chunk, const InputSource& input) {
  const std::vector<rt::Leaf> leaves = leavesOf(input.declared.type);
  for (size_t leaf = 1; leaf < leaves.size(); ++leaf) {
    auto& column = std::get<rt::HostColumn>(chunk[leaf]);
    const int itemBytes = bytesOf(leaves[leaf].scalar);
    if (column.stride != itemBytes) {
      column = pack(column, itemBytes);
    } else {
      input.fetch({column.data, static_cast<size_t>(column.count * itemBytes)});
    }
  }
}

}  // namespace

Feeder::Feeder(const Split& split, rt::Device& device) : split_(split) {
  if (auto* gpu = dynamic_cast<rt::cuda::CudaGpu*>(&device)) uploader_.emplace(*gpu);
}

Chunk Feeder::next() {
  while (ahead_.size() < kChunksAtOnce) ahead_.push_back(reader_.submit([this] { return read(); }));
  std::future<Chunk> chunk = std::move(ahead_.front());
  ahead_.pop_front();
  return chunk.get();
}

Chunk Feeder::read() {
  Chunk chunk;
  std::vector<bool> hasItems;
  for (const auto& [input, chunkBytes] : split_.large) {
    const int64_t most = chunk.length > 0 ? chunk.length : split_.chunkItems;
    const int64_t items = input->ready(most, chunkBytes);
    hasItems.push_back(items > 0);
    if (items > 0) chunk.length = items;
  }
  for (size_t i = 0; i < split_.large.size(); ++i) {
    InputSource& input = *split_.large[i].input;
    chunk.values.push_back(input.take(hasItems[i] ? chunk.length : 0));
    if (!uploader_) prepareForHost(chunk.values.back(), input);
  }
  if (uploader_) chunk.upload = uploader_->start(split_.large, chunk.values);
  chunk.share = split_.large[0].input->share();
  return chunk;
}

}  // namespace pipec::driver
