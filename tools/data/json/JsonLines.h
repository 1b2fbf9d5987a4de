// Writing JSON Lines: each item of an array on a line of its own.
#pragma once

#include <cstdio>
#include <memory>

#include "tools/data/values/ChunkWriter.h"

namespace pipec::data {

void checkFitsJsonLines(const rt::Type& type);
/// The type must outlive the writer.
std::unique_ptr<ChunkWriter> startJsonLines(std::FILE* file, const rt::Type& type);

}  // namespace pipec::data
