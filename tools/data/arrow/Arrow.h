// Tables in Parquet and Arrow IPC files. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <cstdio>

#include "tools/data/arrow/bridge/Container.h"
#include "tools/data/values/ChunkWriter.h"
#include "tools/data/values/TypedValue.h"
#include "tools/data/values/ValueReader.h"

namespace pipec::data {

/// Takes columns as `openCsv` does, and reads no others. What is read ahead stays within about `memoryBytes`.
std::unique_ptr<ValueReader> openArrow(Container container, const rt::Type& type, const std::string& name,
                                       const FileBytes& file, size_t memoryBytes);

/// An array of records, less the columns for which Pipe has no type.
TypedValue loadArrow(Container container, const FileBytes& file);

/// Also refuses if the library is absent.
void checkFitsArrow(const rt::Type& type);

/// `named` must outlive the writer.
std::unique_ptr<ChunkWriter> startArrow(Container container, std::FILE* file, const NamedValue& named);

}  // namespace pipec::data
