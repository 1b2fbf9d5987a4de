#include "tools/pipec/data/Files.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <memory>
#include <random>

#include "tools/pipec/data/Refusal.h"

namespace pipec::data {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMinMappedBytes = 1 << 20;

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

[[noreturn]] void cannot(std::string_view action, const std::string& path) {
  refuse("cannot {} {}: {}", action, path, std::strerror(errno));
}

std::optional<FileBytes> mapIfLarge(std::FILE* file) {
  struct stat status{};
  if (fstat(fileno(file), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  auto size = static_cast<size_t>(status.st_size);
  if (size < kMinMappedBytes) return std::nullopt;
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fileno(file), 0);
  if (start == MAP_FAILED) return std::nullopt;
  return FileBytes{{static_cast<const char*>(start), size}, {start, [size](void* mapped) { munmap(mapped, size); }}};
}

/// Opens what is meant to be written to rather than replaced, such as a pipe or a terminal.
std::optional<File> openIfStream(const std::string& path) {
  // These may lead to a regular file, whose position must stay shared with all else that we print.
  if (path == "/dev/stdout") return File(fdopen(dup(STDOUT_FILENO), "wb"));
  if (path == "/dev/stderr") return File(fdopen(dup(STDERR_FILENO), "wb"));
  std::error_code ignored;
  if (!fs::exists(path, ignored) || fs::is_regular_file(path, ignored)) return std::nullopt;
  return File(std::fopen(path.c_str(), "wb"));
}

}  // namespace

FileBytes readFile(const std::string& path) {
  File file(std::fopen(path.c_str(), "rb"));
  if (!file) cannot("read", path);
  if (std::optional<FileBytes> mapped = mapIfLarge(file.get())) return *mapped;

  auto text = std::make_shared<std::string>();
  std::array<char, 1 << 16> piece;
  while (size_t size = std::fread(piece.data(), 1, piece.size(), file.get())) text->append(piece.data(), size);
  if (std::ferror(file.get())) cannot("read", path);
  return {*text, text};
}

std::string extensionOf(const std::string& path) {
  std::string extension = fs::path(path).extension();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

FileBatch::~FileBatch() {
  for (const Draft& draft : drafts_) unlink(draft.temporary.c_str());
}

void FileBatch::add(const std::string& path, const std::function<void(std::FILE*)>& write) {
  File file;
  if (std::optional<File> stream = openIfStream(path)) {
    file = std::move(*stream);
  } else {
    std::error_code error;
    fs::path destination = fs::weakly_canonical(path, error);
    if (error) refuse("cannot write {}: {}", path, error.message());
    fs::path temporary = destination.parent_path() / fmt::format(".pipec-{:08x}.tmp", std::random_device()());
    file.reset(std::fopen(temporary.c_str(), "wbx"));
    if (file) drafts_.push_back({temporary, destination});
  }
  if (!file) cannot("write", path);
  write(file.get());
  if (std::ferror(file.get()) || std::fclose(file.release()) != 0) cannot("write", path);
}

void FileBatch::add(const std::string& path, std::string_view text) {
  add(path, [&](std::FILE* file) { std::fwrite(text.data(), 1, text.size(), file); });
}

void FileBatch::commit() {
  for (const Draft& draft : drafts_) {
    if (std::rename(draft.temporary.c_str(), draft.destination.c_str()) != 0) cannot("write", draft.destination);
  }
  drafts_.clear();
}

}  // namespace pipec::data
