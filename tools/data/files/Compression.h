// gzip and zstd around a file of any format. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <string_view>

#include "tools/data/files/Disk.h"

namespace pipec::data {

enum class Compression : uint8_t { None, Gzip, Zstd };

/// By the first bytes, with which no text can start.
Compression compressionOf(std::string_view bytes);

/// Verifies checksums. A result of more than `memoryBytes` is spooled.
FileBytes unpack(const FileBytes& file, Compression compression, size_t memoryBytes);

/// Gives `write` a stream, which cannot seek, whose bytes reach `file` compressed. A failure to write is left for the
/// file's owner to find.
void pack(std::FILE* file, Compression compression, const std::function<void(std::FILE*)>& write);

}  // namespace pipec::data
