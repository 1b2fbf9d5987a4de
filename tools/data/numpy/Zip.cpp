// Debian 12 has no static libzip, and its minizip misreads 64-bit sizes.
#include "tools/data/numpy/Zip.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <clocale>
#include <new>

#include "tools/data/files/Progress.h"
#include "tools/data/files/Refusal.h"

namespace pipec::data {
namespace {

constexpr size_t kBytesAtOnce = 1 << 22;
/// The most that Deflate can reach. A member's size is only a claim, so no more room than this is set aside for it.
constexpr size_t kMostCompression = 1032;

[[noreturn]] void damaged(const char* how) { refuse("the archive is damaged: {}", how ? how : "it is cut short"); }

ZipHandle own(archive* zip) {
  if (!zip) throw std::bad_alloc();
  return {zip, archive_free};
}

}  // namespace

ZipReader::ZipReader(FileBytes file) : file_(std::move(file)) {
  for (rewind(); archive_entry* entry = advance();) {
    const char* name = archive_entry_pathname(entry);
    names_.emplace_back(name ? name : "");
    starts_.push_back(archive_filter_bytes(zip_.get(), 0));
  }
  starts_.push_back(std::ssize(file_.bytes));
}

void ZipReader::rewind() {
  zip_ = own(archive_read_new());
  passed_ = 0;
  archive_read_support_format_zip_seekable(zip_.get());
  if (archive_read_open_memory2(zip_.get(), file_.bytes.data(), file_.bytes.size(), kBytesAtOnce) != ARCHIVE_OK) {
    refuse("{}", file_.bytes.starts_with("PK\3\4") ? "the file is cut short" : "it is not a .npz file, or is damaged");
  }
}

archive_entry* ZipReader::advance() {
  // The library converts names to the encoding of the thread's locale.
  static const locale_t kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t usual = uselocale(kUtf8);
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(zip_.get(), &entry);
  uselocale(usual);
  if (status == ARCHIVE_EOF) return nullptr;
  if (status < ARCHIVE_WARN) damaged(archive_error_string(zip_.get()));
  ++passed_;
  return entry;
}

FileBytes ZipReader::read(size_t member) {
  if (member < passed_) rewind();
  archive_entry* entry = advance();
  while (entry && passed_ <= member) entry = advance();
  if (!entry) damaged(nullptr);
  if (archive_entry_is_encrypted(entry)) refuse("it is encrypted");
  const auto size = static_cast<size_t>(archive_entry_size(entry));
  const bool stored = std::string_view(archive_format_name(zip_.get())).ends_with("(uncompressed)");
  host::Bytes unpacked;
  if (!stored) unpacked.reserve(std::min(size, kMostCompression * (starts_[member + 1] - starts_[member])));
  size_t done = 0;
  for (Progress progress(stored ? "checking" : "unpacking", size);; progress.reach(done)) {
    const void* block = nullptr;
    size_t bytes = 0;
    int64_t offset = 0;
    const int status = archive_read_data_block(zip_.get(), &block, &bytes, &offset);
    if (status == ARCHIVE_EOF) break;
    if (status != ARCHIVE_OK) damaged(archive_error_string(zip_.get()));
    if ((done += bytes) > size) break;
    if (!stored) unpacked.append(static_cast<const char*>(block), bytes);
  }
  if (done != size) damaged("a member's size is wrong");
  // They could unpack the same bytes any number of times.
  if (archive_filter_bytes(zip_.get(), 0) > starts_[member + 1]) damaged("its members overlap");
  return stored ? FileBytes{file_.bytes.substr(starts_[member], size), file_.owner}
                : FileBytes::owning(std::move(unpacked));
}

ZipWriter::ZipWriter(std::FILE* file) : zip_(own(archive_write_new())) {
  const auto put = [](archive*, void* to, const void* bytes, size_t size) -> la_ssize_t {
    std::fwrite(bytes, 1, size, static_cast<std::FILE*>(to));
    return static_cast<la_ssize_t>(size);
  };
  archive_write_set_format_zip(zip_.get());
  archive_write_zip_set_compression_store(zip_.get());
  archive_write_set_bytes_per_block(zip_.get(), 0);
  if (archive_write_open(zip_.get(), file, nullptr, put, nullptr) != ARCHIVE_OK) throw std::bad_alloc();
}

void ZipWriter::add(const std::string& name, const std::function<void(std::FILE*)>& write) {
  if (name.size() > UINT16_MAX) refuse("the name is too long for a .npz file");
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(), archive_entry_free);
  const auto put = [](void* zip, const char* bytes, size_t size) -> ssize_t {
    // The library's checksum takes a length of 32 bits.
    for (size_t done = 0; done < size; done += kBytesAtOnce) {
      if (archive_write_data(static_cast<archive*>(zip), &bytes[done], std::min(kBytesAtOnce, size - done)) < 0)
        return 0;
    }
    return static_cast<ssize_t>(size);
  };
  const File member(fopencookie(zip_.get(), "w", {.write = put}));
  if (!entry || !member) throw std::bad_alloc();
  // With no time, equal values give equal files.
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  if (archive_write_header(zip_.get(), entry.get()) != ARCHIVE_OK) throw std::bad_alloc();
  write(member.get());
  requireWritten(member.get(), name);
}

void ZipWriter::finish() {
  if (archive_write_close(zip_.get()) != ARCHIVE_OK) throw std::bad_alloc();
}

}  // namespace pipec::data
