#include "tools/data/ChunkedFile.h"

#include "tools/data/Formats.h"

namespace pipec::data {

ChunkedFile::ChunkedFile(FileBatch& batch, std::string path, std::vector<NamedValue> values,
                         const FormatOptions& options)
    : batch_(batch),
      path_(std::move(path)),
      values_(std::move(values)),
      options_(options),
      draft_(batch.begin(FileName(path_).path)) {
  if (draft_) writer_ = startWriting(draft_, path_, values_[0], options_);
  if (writer_) return;
  for (NamedValue& value : values_) {
    value.chunks = [&spool = spools_.emplace_back(value.type)](const ChunkVisitor& visit) { spool.replay(visit); };
  }
}

void ChunkedFile::add(size_t value, const rt::HostValue& chunk) {
  if (!writer_) return spools_[value].add(chunk);
  writer_->add(chunk);
  requireWritten(draft_, path_);
}

void ChunkedFile::finish() {
  if (!draft_) return writeValues(batch_, path_, values_, options_);
  writer_ ? writer_->finish() : encode(draft_, path_, values_, options_);
  requireWritten(draft_, path_);
}

}  // namespace pipec::data
