// Every size and offset takes the 64-bit form, so that small files, which the tests can afford, take the same path as
// huge ones.
#include <zlib.h>

#include <new>

#include "tools/data/files/Refusal.h"
#include "tools/data/numpy/Zip.h"

namespace pipec::data {
namespace {

constexpr uint16_t kVersion = 45;
constexpr uint16_t kNoFlags = 0;
/// The start of 1980, so that equal values give equal files.
constexpr uint32_t kTimestamp = 0x0021'0000;
constexpr uint32_t kOnlyDisk = 0;
constexpr uint16_t kSeeWideCount = UINT16_MAX;

template <typename... Integers>
std::string pack(Integers... fields) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&fields), sizeof fields), ...);
  return bytes;
}

template <typename... Integers>
std::string wideFields(Integers... fields) {
  return pack(zip::kWideFieldsTag, uint16_t{(sizeof fields + ...)}, fields...);
}

/// What a member's header and its entry in the directory have in common.
std::string describe(const ZipEntry& entry, const std::string& extras) {
  return pack(kVersion, kNoFlags, entry.method, kTimestamp, entry.checksum, zip::kSeeWideField, zip::kSeeWideField,
              static_cast<uint16_t>(entry.name.size()), static_cast<uint16_t>(extras.size()));
}

void measure(ZipEntry& entry, const std::function<void(std::FILE*)>& write) {
  auto count = [](void* cookie, const char* bytes, size_t size) -> ssize_t {
    auto& measured = *static_cast<ZipEntry*>(cookie);
    measured.checksum = crc32_z(measured.checksum, reinterpret_cast<const Bytef*>(bytes), size);
    measured.size += size;
    return static_cast<ssize_t>(size);
  };
  File counter(fopencookie(&entry, "w", {.write = count}));
  if (!counter) throw std::bad_alloc();
  write(counter.get());
}

}  // namespace

void ZipWriter::add(const std::string& name, const std::function<void(std::FILE*)>& write) {
  if (name.size() > UINT16_MAX) refuse("the name is too long for a .npz file");
  ZipEntry entry{.name = name, .offset = written_};
  measure(entry, write);
  std::string extras = wideFields(entry.size, entry.size);
  put(zip::kMemberSignature);
  put(describe(entry, extras) + name + extras);
  write(file_);
  written_ += entry.size;
  entries_.push_back(std::move(entry));
}

void ZipWriter::finish() {
  const std::string noCommentOrAttributes(10, '\0');
  uint64_t directory = written_;
  for (const ZipEntry& entry : entries_) {
    std::string extras = wideFields(entry.size, entry.size, entry.offset);
    put(zip::kEntrySignature);
    put(pack(kVersion) + describe(entry, extras) + noCommentOrAttributes + pack(zip::kSeeWideField));
    put(entry.name + extras);
  }
  uint64_t wideEnd = written_;
  uint64_t count = entries_.size();
  std::string record = pack(kVersion, kVersion, kOnlyDisk, kOnlyDisk, count, count, wideEnd - directory, directory);
  put(zip::kWideEndSignature);
  put(pack(uint64_t{record.size()}) + record);
  put(zip::kLocatorSignature);
  put(pack(kOnlyDisk, wideEnd, kOnlyDisk + 1));
  put(zip::kEndSignature);
  put(pack(kOnlyDisk, kSeeWideCount, kSeeWideCount, zip::kSeeWideField, zip::kSeeWideField, uint16_t{0}));
}

void ZipWriter::put(std::string_view bytes) {
  std::fwrite(bytes.data(), 1, bytes.size(), file_);
  written_ += bytes.size();
}

}  // namespace pipec::data
