// As much of the ZIP format as .npz files use, with its 64-bit extension. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include "tools/data/files/Disk.h"

namespace pipec::data {

namespace zip {

constexpr std::string_view kMemberSignature = "PK\x03\x04";
constexpr std::string_view kEntrySignature = "PK\x01\x02";
constexpr std::string_view kEndSignature = "PK\x05\x06";
constexpr std::string_view kWideEndSignature = "PK\x06\x06";
constexpr std::string_view kLocatorSignature = "PK\x06\x07";

constexpr uint16_t kStored = 0;
constexpr uint16_t kDeflated = 8;
constexpr uint16_t kWideFieldsTag = 1;
/// In place of a size or an offset: the true one is among the 64-bit fields.
constexpr uint32_t kSeeWideField = UINT32_MAX;

}  // namespace zip

struct ZipEntry {
  std::string name;
  bool encrypted = false;
  uint16_t method = zip::kStored;
  uint32_t checksum = 0;
  uint64_t size = 0;
  uint64_t packedSize = 0;
  uint64_t offset = 0;  ///< Of the member's header.
};

std::vector<ZipEntry> listZip(std::string_view archive);

/// A member that is not compressed stays in the archive's memory.
FileBytes unzip(const FileBytes& archive, const ZipEntry& entry);

/// Stores members uncompressed, and never seeks.
class ZipWriter {
 public:
  explicit ZipWriter(std::FILE* file) : file_(file) {}

  /// Calls `write` twice, since a member's size and checksum come before it.
  void add(const std::string& name, const std::function<void(std::FILE*)>& write);
  void finish();

 private:
  void put(std::string_view bytes);

  std::FILE* file_;
  uint64_t written_ = 0;
  std::vector<ZipEntry> entries_;
};

}  // namespace pipec::data
