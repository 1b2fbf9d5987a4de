#include "tools/data/files/ReadAhead.h"

#include <vector>

namespace pipec::data {

ReadAhead::ReadAhead(std::span<const std::string> paths) {
  std::vector<std::string_view> inOrder;
  for (const std::string& path : paths) {
    if (const std::optional<FileBytes> file = mapIfLarge(path)) {
      inOrder.push_back(files_.emplace(path, *file).first->second.bytes);
    }
  }
  if (inOrder.empty()) return;
  reader_.emplace([this, inOrder] {
    for (const std::string_view bytes : inOrder) fetchPages(bytes, [&](size_t) { return !stopped_; });
  });
}

FileBytes ReadAhead::open(const std::string& path) const {
  const auto found = files_.find(path);
  return found == files_.end() ? openFile(path, SIZE_MAX) : found->second;
}

void ReadAhead::whileReading(const std::string& path, const std::function<void()>& use) const {
  const auto found = files_.find(path);
  if (found == files_.end()) return use();
  host::Errand reading([&] { fetchPages(found->second.bytes); });
  use();
  reading.finish();
}

}  // namespace pipec::data
