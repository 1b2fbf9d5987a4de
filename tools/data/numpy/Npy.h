// Values in NumPy's .npy files. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <cstdio>

#include "runtime/values/Value.h"
#include "tools/data/files/Disk.h"
#include "tools/data/values/ChunkWriter.h"
#include "tools/data/values/TypedValue.h"
#include "tools/data/values/ValueReader.h"

namespace pipec::data {

/// Each level of arrays takes a dimension. A record takes the fields of a structured array by name; a tuple takes them
/// in order. From any other array, both take a dimension of their own size. Columns that need no conversion stay in the
/// file.
rt::HostValue readNpy(const rt::Type& type, const FileBytes& file);
/// The same, whole or in chunks. The type must outlive the reader.
std::unique_ptr<ValueReader> openNpy(const rt::Type& type, const FileBytes& file);

/// As the type that matches the file's own, less the fields for which Pipe has none.
TypedValue loadNpy(const FileBytes& file);

/// Refuses a type that has an array inside a tuple or record.
void checkFitsNpy(const rt::Type& type);

/// Refuses rows of unequal lengths. `bf16`, which NumPy lacks, is written as `f32`.
void writeNpy(std::FILE* file, const rt::Type& type, const Chunks& chunks);
/// The same, going back to the header at the end. Null for items that hold text, whose width depends on all of them.
std::unique_ptr<ChunkWriter> startNpy(std::FILE* file, const rt::Type& type);

}  // namespace pipec::data
