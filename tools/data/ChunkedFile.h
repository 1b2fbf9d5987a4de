// An output file whose values arrive in chunks. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "tools/data/values/ChunkWriter.h"
#include "tools/data/values/FormatOptions.h"
#include "tools/data/values/ValueSpool.h"

namespace pipec::data {

/// Writes the batch's draft as it goes where the format allows. Otherwise it spools the chunks, as it does for a pipe
/// or a device, which must get nothing from a run that fails.
class ChunkedFile {
 public:
  /// `values` have only names and types, and must have passed `checkWritable`.
  ChunkedFile(FileBatch& batch, std::string path, std::vector<NamedValue> values, const FormatOptions& options);
  ChunkedFile(const ChunkedFile&) = delete;

  /// Each value needs at least one chunk, and one that is not made of arrays exactly one.
  void add(size_t value, const rt::HostValue& chunk);
  void finish();

 private:
  FileBatch& batch_;
  std::string path_;
  std::vector<NamedValue> values_;
  FormatOptions options_;
  std::FILE* draft_;
  std::unique_ptr<ChunkWriter> writer_;
  std::deque<ValueSpool> spools_;
};

}  // namespace pipec::data
