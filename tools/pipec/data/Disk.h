// Reading files whole, and writing them whole or not at all. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/Value.h"

namespace pipec::data {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

struct FileBytes {
  std::string_view bytes;
  rt::Owner owner;

  static FileBytes owning(std::string bytes) {
    auto owner = std::make_shared<std::string>(std::move(bytes));
    return {*owner, owner};
  }

  /// `count` items, the first at byte `offset`.
  rt::HostColumn column(int64_t offset, int64_t count, int64_t stride) const {
    return {reinterpret_cast<const std::byte*>(bytes.data()) + offset, count, stride, owner};
  }
};

/// Maps a large file rather than copying it.
FileBytes readFile(const std::string& path);

/// In lower case, with its dot.
std::string extensionOf(const std::string& path);

/// Files that take their names together, once all have been written.
class FileBatch {
 public:
  FileBatch();
  FileBatch(const FileBatch&) = delete;
  ~FileBatch();

  void add(const std::string& path, const std::function<void(std::FILE*)>& write);
  void add(const std::string& path, std::string_view text);
  void commit();

 private:
  class Draft;

  std::vector<std::unique_ptr<Draft>> drafts_;
};

}  // namespace pipec::data
