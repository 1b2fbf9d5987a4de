// An entry is a file, named for its key's hash, that holds a checksum and then each field after its length. It is
// written under another name and renamed, so nobody needs a lock. LLVM's own cache would not do in a library: it
// installs signal handlers, and ends the process when the file system fails.
#include "compiler/driver/cache/Store.h"

#include <fcntl.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/Process.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "compiler/limits/Size.h"

namespace pipec::cache {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kDefaultLimitBytes = uint64_t{1} << 30;
/// Each hex digit has a folder and an equal share of the limit, so that making room reads a sixteenth of the entries.
constexpr uint64_t kShards = 16;
constexpr size_t kHashBytes = 20;
constexpr uint64_t kBlockBytes = 4096;

std::string environment(const char* name) { return llvm::sys::Process::GetEnv(name).value_or(""); }

std::string hashOf(std::string_view bytes) {
  return llvm::toHex(llvm::BLAKE3::hash<kHashBytes>(llvm::arrayRefFromStringRef(bytes)), /*LowerCase=*/true);
}

std::string join(const Fields& fields) {
  std::string bytes;
  for (const std::string& field : fields) {
    std::array<char, sizeof(uint64_t)> length;
    llvm::support::endian::write64le(length.data(), field.size());
    bytes.append(length.data(), length.size()).append(field);
  }
  return bytes;
}

std::optional<Fields> split(std::string_view bytes) {
  Fields fields;
  while (bytes.size() >= sizeof(uint64_t)) {
    const uint64_t length = llvm::support::endian::read64le(bytes.data());
    bytes.remove_prefix(sizeof length);
    if (length > bytes.size()) return std::nullopt;
    fields.emplace_back(bytes.substr(0, length));
    bytes.remove_prefix(length);
  }
  return fields;
}

/// Covers the name too, so that an entry under another's name counts as damaged.
std::string checksumOf(const fs::path& path, std::string_view body) {
  return hashOf(path.filename().string().append(body));
}

/// Empty unless the file is this user's: an entry may hold machine code that will run as them.
std::string readAndTouch(const fs::path& path, uint64_t limitBytes) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return {};
  const llvm::scope_exit closing([&] { close(file); });
  struct stat status = {};
  if (fstat(file, &status) != 0 || status.st_uid != geteuid() || std::cmp_greater(status.st_size, limitBytes))
    return {};
  std::string bytes(status.st_size, '\0');
  if (read(file, bytes.data(), bytes.size()) != status.st_size) return {};
  futimens(file, nullptr);
  return bytes;
}

void writeWhole(const fs::path& path, std::string_view bytes) {
  // Passing this limit would raise a signal that ends the process.
  if (rlimit limit = {}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes.size() > limit.rlim_cur) return;
  std::string draft = path.string() + ".XXXXXX";
  const int file = mkostemp(draft.data(), O_CLOEXEC);
  if (file < 0) return;
  const bool written = write(file, bytes.data(), bytes.size()) == std::ssize(bytes);
  if (close(file) != 0 || !written || rename(draft.c_str(), path.c_str()) != 0) unlink(draft.c_str());
}

uint64_t roomFor(uint64_t bytes) { return llvm::alignTo(bytes, kBlockBytes); }

/// The drafts of killed writers age, and go, like any entry.
void trim(const fs::path& shard, uint64_t limitBytes) {
  struct File {
    std::pair<time_t, long> used;
    uint64_t bytes;
    fs::path path;
  };
  std::vector<File> files;
  std::error_code error;
  for (fs::directory_iterator file(shard, error); !error && file != end(file); file.increment(error)) {
    if (struct stat status = {}; lstat(file->path().c_str(), &status) == 0) {
      files.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, roomFor(status.st_size), file->path()});
    }
  }
  std::ranges::sort(files, std::greater(), &File::used);
  uint64_t total = 0;
  for (const File& file : files) {
    if ((total += file.bytes) > limitBytes) unlink(file.path.c_str());
  }
}

}  // namespace

std::optional<fs::path> userFolder() {
  // The XDG specification has a relative path ignored.
  fs::path caches = environment("XDG_CACHE_HOME");
  if (!caches.is_absolute()) caches = fs::path(environment("HOME")) / ".cache";
  return caches.is_absolute() ? std::optional(caches / "pipec") : std::nullopt;
}

std::optional<Store> Store::ofUser() {
  const std::string size = environment("PIPEC_CACHE_SIZE");
  const std::optional<size_t> limitBytes = size.empty() ? kDefaultLimitBytes : parseSize(size, 0);
  if (!limitBytes) {
    throw std::invalid_argument("PIPEC_CACHE_SIZE: expected a size like 500M, or 0, found `" + size + '`');
  }
  const std::optional<fs::path> folder = userFolder();
  if (limitBytes == 0 || !folder) return std::nullopt;
  return Store(*folder, *limitBytes);
}

std::optional<Fields> Store::find(const Fields& key) const {
  const fs::path path = pathOf(key);
  const std::string bytes = readAndTouch(path, limitBytes_);
  const std::string_view body = std::string_view(bytes).substr(std::min(2 * kHashBytes, bytes.size()));
  return bytes.starts_with(checksumOf(path, body)) ? split(body) : std::nullopt;
}

void Store::put(const Fields& key, const Fields& entry) const {
  const fs::path path = pathOf(key);
  const std::string body = join(entry);
  const std::string bytes = checksumOf(path, body) + body;
  const uint64_t share = limitBytes_ / kShards;
  if (roomFor(bytes.size()) > share) return;
  if (llvm::sys::fs::create_directories(path.parent_path().native(), /*IgnoreExisting=*/true, llvm::sys::fs::owner_all))
    return;
  writeWhole(path, bytes);
  trim(path.parent_path(), share);
}

fs::path Store::pathOf(const Fields& key) const {
  const std::string name = hashOf(join(key));
  return folder_ / name.substr(0, 1) / name;
}

}  // namespace pipec::cache
