// Reading files whole, and writing them whole or not at all. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/Value.h"

namespace pipec::data {

struct FileBytes {
  std::string_view bytes;
  rt::Owner owner;

  /// `count` items, the first at byte `offset`.
  rt::HostColumn column(int64_t offset, int64_t count, int64_t stride) const {
    return {reinterpret_cast<const std::byte*>(bytes.data()) + offset, count, stride, owner};
  }
};

/// Maps a large file rather than copying it.
FileBytes readFile(const std::string& path);

struct TypedValue {
  rt::Type type;
  rt::HostValue value;
};

/// Reads a .npy, .npz, .csv, .tsv or .json file as the type that its contents suggest, and any other as `[u8]`. Names
/// in the file become field names that a script can spell.
TypedValue loadFile(const std::string& path);

/// Writes one value, whole or not at all, in the format that the path's extension names.
void saveFile(const std::string& path, const rt::Type& type, const rt::HostValue& value);

/// In lower case, with its dot.
std::string extensionOf(const std::string& path);

/// Files that take their names together, once all have been written.
class FileBatch {
 public:
  FileBatch() = default;
  FileBatch(const FileBatch&) = delete;
  ~FileBatch();

  void add(const std::string& path, const std::function<void(std::FILE*)>& write);
  void add(const std::string& path, std::string_view text);
  void commit();

 private:
  struct Draft {
    std::filesystem::path temporary;
    std::filesystem::path destination;
  };

  std::vector<Draft> drafts_;
};

}  // namespace pipec::data
