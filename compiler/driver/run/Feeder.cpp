#include "compiler/driver/run/Feeder.h"

#include "runtime/host/Resources.h"

namespace pipec::driver {
namespace {

/// Spares the thread that computes both the wait for the disk and the packing.
void prepareForHost(rt::HostValue& chunk, const InputSource& input) {
  const std::vector<rt::Leaf> leaves = leavesOf(input.declared.type);
  for (size_t leaf = 1; leaf < leaves.size(); ++leaf) {
    if (!leaves[leaf].column) continue;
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

Feeder::Link::Link(rt::cuda::CudaGpu& gpu) : pool(gpu), staging(gpu.context(), host::usableThreads()) {}

Feeder::Feeder(const Split& split, rt::Device& device) : split_(split) {
  if (auto* gpu = dynamic_cast<rt::cuda::CudaGpu*>(&device)) link_.emplace(*gpu);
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
    if (!link_) prepareForHost(chunk.values.back(), input);
  }
  if (link_) chunk.upload = startUpload(*link_, chunk.values);
  chunk.share = split_.large[0].input->share();
  return chunk;
}

Upload Feeder::startUpload(Link& link, std::span<const rt::HostValue> values) const {
  std::vector<rt::DeviceValue> uploaded;
  std::vector<rt::cuda::Staging::Upload> columns;
  for (size_t i = 0; i < values.size(); ++i) {
    const InputSource& input = *split_.large[i].input;
    rt::DeviceValue& value = uploaded.emplace_back();
    const std::vector<rt::Leaf> leaves = leavesOf(input.declared.type);
    for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
      if (!leaves[leaf].column) {
        value.emplace_back(std::get<Word>(values[i][leaf]));
        continue;
      }
      const auto& column = std::get<rt::HostColumn>(values[i][leaf]);
      const int itemBytes = bytesOf(leaves[leaf].scalar);
      const size_t bytes = column.count * itemBytes;
      const rt::Block block = link.pool.take(bytes);
      value.emplace_back(rt::DeviceColumn{{*block, column.count, itemBytes}, block});
      columns.push_back({*block, bytes, [&input, column, itemBytes](std::span<std::byte> piece, size_t offset) {
                           input.copyItems(piece, column, static_cast<int64_t>(offset) / itemBytes, itemBytes);
                         }});
    }
  }
  return {std::move(uploaded), link.staging.start(link.workers, std::move(columns))};
}

}  // namespace pipec::driver
