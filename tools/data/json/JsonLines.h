// JSON Lines: each item of an array on a line of its own.
#pragma once

#include <cstdio>
#include <memory>

#include "tools/data/values/ChunkWriter.h"
#include "tools/data/values/ValueReader.h"

namespace pipec::data {

/// `text` is UTF-8, and is parsed in pieces on several threads. The type must outlive the reader.
std::unique_ptr<ValueReader> openJsonLines(const rt::Type& type, const FileBytes& text);

void checkFitsJsonLines(const rt::Type& type);
/// The type must outlive the writer.
std::unique_ptr<ChunkWriter> startJsonLines(std::FILE* file, const rt::Type& type);

}  // namespace pipec::data
