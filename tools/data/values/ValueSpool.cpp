#include "tools/data/values/ValueSpool.h"

#include <cstring>

#include "tools/data/files/Progress.h"

namespace pipec::data {

void ValueSpool::add(const rt::HostValue& chunk) {
  for (size_t i = 0; i < leaves_.size(); ++i) {
    const auto* column = std::get_if<rt::HostColumn>(&chunk[i]);
    const Word word = column ? column->count : std::get<Word>(chunk[i]);
    spool_.append({reinterpret_cast<const char*>(&word), sizeof word});
    if (!column || column->count == 0) continue;
    const int itemBytes = bytesOf(leaves_[i].scalar);
    const rt::HostColumn dense = column->stride == itemBytes ? *column : pack(*column, itemBytes);
    spool_.append({reinterpret_cast<const char*>(dense.data), word * itemBytes});
  }
  ++chunks_;
}

void ValueSpool::replay(const ChunkVisitor& visit) {
  const FileBytes& file = spool_.contents();
  Sweep sweep(file.mapped);
  Progress progress("writing", file.bytes.size());
  int64_t offset = 0;
  for (int64_t i = 0; i < chunks_; ++i) {
    sweep.reach(offset);
    progress.reach(offset);
    rt::HostValue chunk;
    for (const rt::Leaf leaf : leaves_) {
      int64_t word = 0;
      std::memcpy(&word, &file.bytes[offset], sizeof word);
      offset += sizeof word;
      if (leaf.column) {
        chunk.emplace_back(file.column(offset, word, bytesOf(leaf.scalar)));
        offset += word * bytesOf(leaf.scalar);
      } else {
        chunk.emplace_back(static_cast<Word>(word));
      }
    }
    visit(chunk);
  }
  if (file.mapped) file.mapped->forget();
}

}  // namespace pipec::data
