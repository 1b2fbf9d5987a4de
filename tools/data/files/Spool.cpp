#include "tools/data/files/Spool.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "runtime/host/Resources.h"
#include "tools/data/files/Progress.h"
#include "tools/data/files/Refusal.h"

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
  host::Bytes().swap(held_);
}

const FileBytes& Spool::contents() {
  if (contents_.owner) return contents_;
  if (!file_) return contents_ = FileBytes::owning(std::move(held_));
  const auto mapped = std::fflush(file_.get()) == 0 ? MappedFile::of(fileno(file_.get()), temporaryFolder()) : nullptr;
  if (!mapped) cannotSpool();
  return contents_ = FileBytes::mapping(mapped);
}

FileBytes convert(const FileBytes& file, std::string_view activity, size_t memoryBytes, const Conversion& conversion) {
  constexpr size_t kStepBytes = 256 << 10;
  Spool spool(std::min(memoryBytes, host::availableMemory() / 8));
  Progress progress(activity, file.bytes.size());
  Sweep sweep(file.mapped);
  std::string room(kStepBytes, '\0');
  std::string_view rest = file.bytes;
  for (size_t written = 0; !rest.empty() || written == room.size();) {
    written = conversion(rest, room);
    spool.append({room.data(), written});
    progress.reach(file.bytes.size() - rest.size());
    sweep.reach(file.bytes.size() - rest.size());
  }
  return spool.contents();
}

}  // namespace pipec::data
