#include "tools/data/Spool.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "tools/data/Progress.h"
#include "tools/data/Refusal.h"

namespace pipec::data {
namespace {

std::string temporaryFolder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen && *chosen ? chosen : "/tmp";
}

[[noreturn]] void cannotSpool() {
  const int error = errno;
  refuse("cannot keep a temporary file in {}: {}; TMPDIR chooses another folder", temporaryFolder(),
         std::strerror(error));
}

}  // namespace

void Spool::append(std::string_view bytes) {
  size_ += bytes.size();
  if (!file_ && size_ > memoryBytes_) spill();
  if (!file_) {
    held_ += bytes;
  } else if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) {
    cannotSpool();
  }
}

void Spool::spill() {
  std::string path = temporaryFolder() + "/pipec-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0) cannotSpool();
  unlink(path.c_str());
  file_.reset(fdopen(descriptor, "w+b"));
  if (!file_ || std::fwrite(held_.data(), 1, held_.size(), file_.get()) != held_.size()) cannotSpool();
  std::string().swap(held_);
}

const FileBytes& Spool::contents() {
  if (contents_.owner) return contents_;
  if (!file_) return contents_ = FileBytes::owning(std::move(held_));
  const auto mapped = std::fflush(file_.get()) == 0 ? MappedFile::of(fileno(file_.get()), temporaryFolder()) : nullptr;
  if (!mapped) cannotSpool();
  return contents_ = FileBytes::mapping(mapped);
}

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
