// Reading files whole, and writing them whole or not at all. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/host/Buffers.h"
#include "runtime/values/Value.h"
#include "tools/data/files/MappedFile.h"

namespace pipec::data {

/// The path of standard input or output.
constexpr std::string_view kStandardStream = "-";

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

struct FileBytes {
  std::string_view bytes;
  rt::Owner owner;
  const MappedFile* mapped = nullptr;  ///< Where the bytes lie, if a pass over them is to leave none in memory.

  static FileBytes mapping(const std::shared_ptr<const MappedFile>& file) { return {file->bytes(), file, file.get()}; }

  static FileBytes owning(host::Bytes bytes) {
    auto owner = std::make_shared<host::Bytes>(std::move(bytes));
    return {*owner, owner};
  }

  /// `count` items, the first at byte `offset`.
  rt::HostColumn column(int64_t offset, int64_t count, int64_t stride) const {
    return {reinterpret_cast<const std::byte*>(bytes.data()) + offset, count, stride, owner};
  }
};

/// A copy, which stays as it is whatever becomes of the file.
FileBytes readFile(const std::string& path);

/// Maps a large file, and reads none of it yet. One that cannot be mapped, such as a pipe, is spooled to one
/// that can if it has more than `memoryBytes`.
FileBytes openFile(const std::string& path, size_t memoryBytes);

/// Gives `visit` all the bytes, in steps that do not stay in memory.
void forEachStep(const FileBytes& file, const std::function<void(std::string_view step)>& visit);

/// Reads nothing yet. Empty unless the path is that of a large file that can be mapped.
std::optional<FileBytes> mapIfLarge(const std::string& path);

/// Reads a mapped file, and shows its progress. That is far faster than a fault for each page, which is what remains
/// where the kernel does not take the advice.
void fetchPages(std::string_view mapped);
/// The same in silence, for as long as `goesOn` agrees.
void fetchPages(std::string_view mapped, const std::function<bool(size_t done)>& goesOn);

/// Flushes the file, and refuses if any writing to it has failed.
void requireWritten(std::FILE* file, const std::string& path);

/// Files that take their names together, once all have been written and are on the disk.
class FileBatch {
 public:
  FileBatch();
  FileBatch(const FileBatch&) = delete;
  ~FileBatch();

  void add(const std::string& path, const std::function<void(std::FILE*)>& write);
  void add(const std::string& path, std::string_view text);
  /// A file for the caller to fill, and to check with `requireWritten`. Null for a pipe or a device, which only `add`
  /// writes.
  std::FILE* begin(const std::string& path);
  void commit();

 private:
  class Draft;

  std::vector<std::unique_ptr<Draft>> drafts_;
};

}  // namespace pipec::data
