// Arrays of scalars in files with no header. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <cstdio>

#include "tools/data/values/ChunkWriter.h"
#include "tools/data/values/Layout.h"
#include "tools/data/values/ValueReader.h"

namespace pipec::data {

void checkFitsRaw(const Layout& layout);

std::unique_ptr<ValueReader> openRaw(const Layout& layout, const FileBytes& file);
std::unique_ptr<ChunkWriter> startRaw(std::FILE* file, const rt::Type& type);

/// Writes the scalars at positions `begin` to `end` of a column: packed, little-endian, and each `bool` as 0 or 1.
void writeRaw(std::FILE* file, const Layout& scalar, const rt::HostValue& value, int64_t begin, int64_t end);

}  // namespace pipec::data
