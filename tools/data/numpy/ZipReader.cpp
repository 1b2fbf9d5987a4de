#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>
#include <tuple>

#include "tools/data/files/Progress.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/numpy/Zip.h"

namespace pipec::data {
namespace {

constexpr size_t kEndBytes = 22;
constexpr size_t kLocatorBytes = 20;
constexpr size_t kExtraHeaderBytes = 4;
constexpr uint64_t kBytesAtOnce = 1 << 22;

[[noreturn]] void damaged() { refuse("the archive is damaged"); }

/// Reads little-endian fields, and refuses to pass the end.
class Cursor {
 public:
  explicit Cursor(std::string_view bytes, uint64_t offset = 0) : rest_(bytes) { take(offset); }

  size_t left() const { return rest_.size(); }

  std::string_view take(uint64_t size) {
    if (size > rest_.size()) damaged();
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  template <typename Integer>
  Integer read() {
    Integer value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  /// Passes a record's signature and the `unused` bytes after it.
  void enter(std::string_view signature, uint64_t unused) {
    if (take(signature.size()) != signature) damaged();
    take(unused);
  }

 private:
  std::string_view rest_;
};

std::string_view findDirectory(std::string_view archive) {
  size_t tail = archive.size() - std::min(archive.size(), kEndBytes + UINT16_MAX);
  size_t end = archive.substr(tail).rfind(zip::kEndSignature, archive.size() - tail - kEndBytes);
  if (end == std::string_view::npos) {
    refuse("{}", archive.starts_with(zip::kMemberSignature) ? "the file is cut short" : "it is not a .npz file");
  }
  end += tail;
  if (end < kLocatorBytes || !archive.substr(end - kLocatorBytes).starts_with(zip::kLocatorSignature)) {
    Cursor record(archive, end);
    record.enter(zip::kEndSignature, 8);
    auto size = record.read<uint32_t>();
    return Cursor(archive, record.read<uint32_t>()).take(size);
  }
  Cursor locator(archive, end - kLocatorBytes);
  locator.enter(zip::kLocatorSignature, 4);
  Cursor record(archive, locator.read<uint64_t>());
  record.enter(zip::kWideEndSignature, 36);
  auto size = record.read<uint64_t>();
  return Cursor(archive, record.read<uint64_t>()).take(size);
}

void readWideFields(Cursor extras, ZipEntry& entry) {
  // Less than a field is padding, which aligns a member.
  while (extras.left() >= kExtraHeaderBytes) {
    auto tag = extras.read<uint16_t>();
    Cursor fields(extras.take(extras.read<uint16_t>()));
    if (tag != zip::kWideFieldsTag) continue;
    for (uint64_t* field : {&entry.size, &entry.packedSize, &entry.offset}) {
      if (*field == zip::kSeeWideField) *field = fields.read<uint64_t>();
    }
  }
}

ZipEntry readEntry(Cursor& directory) {
  ZipEntry entry;
  directory.enter(zip::kEntrySignature, 4);
  entry.encrypted = directory.read<uint16_t>() & 1;
  entry.method = directory.read<uint16_t>();
  directory.take(4);
  entry.checksum = directory.read<uint32_t>();
  entry.packedSize = directory.read<uint32_t>();
  entry.size = directory.read<uint32_t>();
  auto nameBytes = directory.read<uint16_t>();
  auto extraBytes = directory.read<uint16_t>();
  auto commentBytes = directory.read<uint16_t>();
  directory.take(8);
  entry.offset = directory.read<uint32_t>();
  entry.name = directory.take(nameBytes);
  readWideFields(Cursor(directory.take(extraBytes)), entry);
  directory.take(commentBytes);
  return entry;
}

struct Freer {
  void operator()(char* bytes) const { std::free(bytes); }
};
using Bytes = std::unique_ptr<char, Freer>;

/// `realloc` moves a large block's pages, and does not copy them.
void resize(Bytes& bytes, size_t size) {
  auto* moved = static_cast<char*>(std::realloc(bytes.get(), size));
  if (!moved) throw std::bad_alloc();
  std::ignore = bytes.release();
  bytes.reset(moved);
}

/// The room grows with what the stream really holds, since `size` is only a claim.
FileBytes inflateAll(std::string_view packed, uint64_t size) {
  Bytes bytes;
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(packed.data())};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  std::unique_ptr<z_stream, decltype(&inflateEnd)> cleanup(&stream, inflateEnd);
  int status = Z_OK;
  for (Progress progress("unpacking", size); status == Z_OK; progress.reach(stream.total_out)) {
    stream.avail_in = std::min(kBytesAtOnce, packed.size() - stream.total_in);
    stream.avail_out = std::min(kBytesAtOnce, size - stream.total_out);
    resize(bytes, stream.total_out + stream.avail_out + 1);
    stream.next_out = reinterpret_cast<Bytef*>(bytes.get() + stream.total_out);
    status = inflate(&stream, Z_NO_FLUSH);
  }
  if (status != Z_STREAM_END) damaged();
  const std::shared_ptr<char> owner(std::move(bytes));
  return {{owner.get(), stream.total_out}, owner};
}

uint32_t checksumOf(std::string_view bytes) {
  uLong checksum = 0;
  Progress progress("checking", bytes.size());
  for (size_t done = 0; done < bytes.size(); done += kBytesAtOnce) {
    progress.reach(done);
    std::string_view piece = bytes.substr(done, kBytesAtOnce);
    checksum = crc32_z(checksum, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
  }
  return checksum;
}

}  // namespace

std::vector<ZipEntry> listZip(std::string_view archive) {
  std::vector<ZipEntry> entries;
  // Members that overlap could unpack the same bytes any number of times.
  Cursor room(archive);
  for (Cursor directory(findDirectory(archive)); directory.left() > 0;) {
    room.take(entries.emplace_back(readEntry(directory)).packedSize);
  }
  return entries;
}

FileBytes unzip(const FileBytes& archive, const ZipEntry& entry) {
  if (entry.encrypted) refuse("it is encrypted");
  if (entry.method != zip::kStored && entry.method != zip::kDeflated) {
    refuse("it is compressed by a method other than Deflate");
  }
  Cursor member(archive.bytes, entry.offset);
  member.enter(zip::kMemberSignature, 22);
  auto nameBytes = member.read<uint16_t>();
  auto extraBytes = member.read<uint16_t>();
  if (member.take(nameBytes) != entry.name) damaged();
  member.take(extraBytes);
  std::string_view packed = member.take(entry.packedSize);
  FileBytes file = entry.method == zip::kStored ? FileBytes{packed, archive.owner} : inflateAll(packed, entry.size);
  if (file.bytes.size() != entry.size || checksumOf(file.bytes) != entry.checksum) damaged();
  return file;
}

}  // namespace pipec::data
