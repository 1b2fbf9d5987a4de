#include "tools/pipec/stream/Feeder.h"

#include "tools/data/values/Slices.h"

namespace pipec::stream {
namespace {

/// Spares the thread that computes both the wait for the disk and the packing.
void prepareForHost(rt::HostValue& chunk, const cli::Input& input) {
  const data::MappedFile* file = input.reader->file().mapped;
  const std::vector<rt::Leaf> leaves = leavesOf(input.declared.type);
  for (size_t leaf = 1; leaf < leaves.size(); ++leaf) {
    auto& column = std::get<rt::HostColumn>(chunk[leaf]);
    const int itemBytes = bytesOf(leaves[leaf].scalar);
    const size_t bytes = column.count * itemBytes;
    if (column.stride != itemBytes) {
      const auto items = std::make_shared_for_overwrite<std::byte[]>(bytes);
      rt::copyItems({items.get(), bytes}, column, 0, itemBytes);
      column = {items.get(), column.count, itemBytes, items};
    } else if (file && file->holds(column.data)) {
      file->fetch({column.data, bytes});
    }
  }
}

}  // namespace

Feeder::Feeder(const Split& split, bool toGpu) : split_(split) {
  if (toGpu) uploader_.emplace();
}

Chunk Feeder::next() {
  while (ahead_.size() < kChunksAtOnce) ahead_.push_back(reader_.submit([this](size_t) { return read(); }));
  std::future<Chunk> chunk = std::move(ahead_.front());
  ahead_.pop_front();
  return chunk.get();
}

Chunk Feeder::read() {
  Chunk chunk;
  std::vector<bool> hasItems;
  for (const auto& [input, chunkBytes] : split_.large) {
    const int64_t most = chunk.length > 0 ? chunk.length : split_.chunkItems;
    const int64_t items = input->reading([&] { return input->reader->ready(most, chunkBytes); });
    hasItems.push_back(items > 0);
    if (items > 0) chunk.length = items;
  }
  for (size_t i = 0; i < split_.large.size(); ++i) {
    const cli::Input& input = *split_.large[i].input;
    chunk.values.push_back(input.reading([&] { return input.reader->take(hasItems[i] ? chunk.length : 0); }));
    if (!uploader_) prepareForHost(chunk.values.back(), input);
  }
  if (uploader_) chunk.upload = uploader_->start(split_.large, chunk.values);
  chunk.share = split_.large[0].input->reader->share();
  return chunk;
}

}  // namespace pipec::stream
