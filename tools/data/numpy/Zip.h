// ZIP archives, through libarchive. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tools/data/files/Disk.h"

struct archive;
struct archive_entry;

namespace pipec::data {

using ZipHandle = std::unique_ptr<archive, int (*)(archive*)>;

class ZipReader {
 public:
  explicit ZipReader(FileBytes file);

  /// In the order in which the members lie.
  const std::vector<std::string>& names() const { return names_; }
  /// Verifies its checksum. A member that is not compressed stays in the archive's memory.
  FileBytes read(size_t member);

 private:
  void rewind();
  /// Null after the last.
  archive_entry* advance();

  FileBytes file_;
  ZipHandle zip_{nullptr, nullptr};
  size_t passed_ = 0;  ///< How many members `advance` has come to.
  std::vector<std::string> names_;
  std::vector<int64_t> starts_;  ///< Of the members' contents, and then the end of the file.
};

/// Stores members uncompressed, and never seeks. A failure to write is left for the file's owner to find.
class ZipWriter {
 public:
  explicit ZipWriter(std::FILE* file);

  void add(const std::string& name, const std::function<void(std::FILE*)>& write);
  void finish();

 private:
  ZipHandle zip_;
};

}  // namespace pipec::data
