#include "tools/data/files/Disk.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <random>

#include "tools/data/files/Progress.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/files/Spool.h"

namespace pipec::data {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMinMappedBytes = 1 << 20;
constexpr size_t kBytesFetchedAtOnce = 16 << 20;

[[noreturn]] void cannot(std::string_view action, const std::string& path) {
  refuse("cannot {} {}: {}", action, path, std::strerror(errno));
}

std::optional<FileBytes> mapIfLarge(std::FILE* file, const std::string& path) {
  struct stat status{};
  if (fstat(fileno(file), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  if (static_cast<size_t>(status.st_size) < kMinMappedBytes || std::ftell(file) != 0) return std::nullopt;
  const auto mapped = MappedFile::of(fileno(file), path);
  return mapped ? std::optional(FileBytes::mapping(mapped)) : std::nullopt;
}

FileBytes copyOf(const MappedFile& file) {
  const std::span from = std::as_bytes(std::span(file.bytes()));
  const auto copy = host::allocateBytes(from.size());
  Progress progress("reading", from.size());
  for (size_t done = 0; done < from.size(); progress.reach(done += kBytesFetchedAtOnce)) {
    file.read({copy.get() + done, std::min(kBytesFetchedAtOnce, from.size() - done)}, &from[done]);
  }
  file.requireUnchanged();
  return {{reinterpret_cast<const char*>(copy.get()), from.size()}, copy};
}

/// Whether it is meant to be written to rather than replaced, such as a pipe or a terminal.
bool isStream(const std::string& path) {
  std::error_code ignored;
  return path == kStandardStream || path == "/dev/stdout" || path == "/dev/stderr" ||
         (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored));
}

File openStream(const std::string& path) {
  // These may lead to a regular file, whose position must stay shared with all else that we print.
  if (path == kStandardStream || path == "/dev/stdout") return File(fdopen(dup(STDOUT_FILENO), "wb"));
  if (path == "/dev/stderr") return File(fdopen(dup(STDERR_FILENO), "wb"));
  return File(std::fopen(path.c_str(), "wb"));
}

fs::path resolve(const std::string& path) {
  std::error_code error;
  fs::path resolved = fs::weakly_canonical(fs::current_path() / path, error);
  if (error) refuse("cannot write {}: {}", path, error.message());
  return resolved;
}

}  // namespace

std::optional<FileBytes> mapIfLarge(const std::string& path) {
  // Merely opening a named pipe would wait for its writer.
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return std::nullopt;
  const File file(std::fopen(path.c_str(), "rb"));
  return file ? mapIfLarge(file.get(), path) : std::nullopt;
}

void fetchPages(std::string_view mapped, const std::function<bool(size_t done)>& goesOn) {
  for (size_t done = 0; done < mapped.size() && goesOn(done); done += kBytesFetchedAtOnce) {
    madvise(const_cast<char*>(&mapped[done]), std::min(kBytesFetchedAtOnce, mapped.size() - done), MADV_POPULATE_READ);
  }
}

void fetchPages(std::string_view mapped) {
  Progress progress("reading", mapped.size());
  fetchPages(mapped, [&](size_t done) { return progress.reach(done), true; });
}

FileBytes readFile(const std::string& path) {
  const FileBytes file = openFile(path, SIZE_MAX);
  return file.mapped ? withContext(path, [&] { return copyOf(*file.mapped); }) : file;
}

FileBytes openFile(const std::string& path, size_t memoryBytes) {
  File file(path == kStandardStream ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rb"));
  if (!file) cannot("read", path);
  if (std::optional<FileBytes> mapped = mapIfLarge(file.get(), path)) return *mapped;

  Spool spool(std::max(memoryBytes, kMinMappedBytes));
  std::array<char, 1 << 16> piece;
  Progress progress("reading", std::nullopt);
  while (size_t size = std::fread(piece.data(), 1, piece.size(), file.get())) {
    spool.append({piece.data(), size});
    progress.reach(spool.size());
  }
  if (std::ferror(file.get())) cannot("read", path);
  return spool.contents();
}

void forEachStep(const FileBytes& file, const std::function<void(std::string_view step)>& visit) {
  Sweep sweep(file.mapped);
  for (size_t offset = 0; offset < file.bytes.size(); offset += Sweep::kStepBytes) {
    sweep.reach(offset);
    visit(file.bytes.substr(offset, Sweep::kStepBytes));
  }
}

void requireWritten(std::FILE* file, const std::string& path) {
  if (std::fflush(file) != 0 || std::ferror(file)) cannot("write", path);
}

/// Where the file system allows, a draft has no name while it is written, so even a killed process leaves none behind.
class FileBatch::Draft {
 public:
  explicit Draft(const std::string& path)
      : path_(path),
        destination_(resolve(path)),
        temporary_(destination_.parent_path() / fmt::format(".pipec-{:08x}.tmp", std::random_device()())) {
    struct stat old{};
    bool replaces = stat(destination_.c_str(), &old) == 0;
    if (replaces && access(destination_.c_str(), W_OK) != 0) cannot("write", path_);
    file_ = openUnnamed();
    named_ = !file_;
    if (named_) file_.reset(std::fopen(temporary_.c_str(), "wbx"));
    if (!file_) cannot("write", path_);
    if (replaces) fchmod(fileno(file_.get()), old.st_mode & ACCESSPERMS);
  }

  Draft(const Draft&) = delete;

  ~Draft() {
    if (named_) unlink(temporary_.c_str());
  }

  const fs::path& destination() const { return destination_; }
  std::FILE* file() const { return file_.get(); }

  void close() {
    // Otherwise the name could reach the disk before the contents. A file system that cannot sync says `EINVAL`.
    if (std::fflush(file()) != 0 || (fsync(fileno(file())) != 0 && errno != EINVAL)) cannot("write", path_);
    if (!named_ && linkat(AT_FDCWD, handle(file_).c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      cannot("write", path_);
    }
    named_ = true;
    if (std::fclose(file_.release()) != 0) cannot("write", path_);
  }

  void publish() {
    if (std::rename(temporary_.c_str(), destination_.c_str()) != 0) cannot("write", path_);
    named_ = false;
  }

 private:
  static std::string handle(const File& file) { return fmt::format("/proc/self/fd/{}", fileno(file.get())); }

  File openUnnamed() const {
    int descriptor = open(destination_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
    File file(descriptor < 0 ? nullptr : fdopen(descriptor, "wb"));
    bool canBeNamed = file && access(handle(file).c_str(), F_OK) == 0;
    return canBeNamed ? std::move(file) : nullptr;
  }

  std::string path_;
  fs::path destination_;
  fs::path temporary_;
  File file_;
  bool named_ = false;
};

FileBatch::FileBatch() = default;
FileBatch::~FileBatch() = default;

void FileBatch::add(const std::string& path, const std::function<void(std::FILE*)>& write) {
  if (std::FILE* draft = begin(path)) {
    write(draft);
    return requireWritten(draft, path);
  }
  File stream = openStream(path);
  if (!stream) cannot("write", path);
  write(stream.get());
  if (std::ferror(stream.get()) || std::fclose(stream.release()) != 0) cannot("write", path);
}

std::FILE* FileBatch::begin(const std::string& path) {
  if (isStream(path)) return nullptr;
  auto draft = std::make_unique<Draft>(path);
  for (const auto& other : drafts_) {
    if (other->destination() == draft->destination()) refuse("cannot write {}: the file is named twice", path);
  }
  return drafts_.emplace_back(std::move(draft))->file();
}

void FileBatch::add(const std::string& path, std::string_view text) {
  add(path, [&](std::FILE* file) { std::fwrite(text.data(), 1, text.size(), file); });
}

void FileBatch::commit() {
  // Closing can still fail for want of space, so all are closed before any replaces a file.
  for (const auto& draft : drafts_) draft->close();
  for (const auto& draft : drafts_) draft->publish();
  drafts_.clear();
}

}  // namespace pipec::data
