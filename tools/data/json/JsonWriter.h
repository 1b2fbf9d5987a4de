#pragma once

#include <cstdio>
#include <memory>

#include "tools/data/values/ChunkWriter.h"

namespace pipec::data {

/// The type must outlive the writer.
std::unique_ptr<ChunkWriter> startJson(std::FILE* file, const rt::Type& type);

}  // namespace pipec::data
