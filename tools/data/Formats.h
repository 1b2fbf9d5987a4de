// Choosing how to read or write a value, by a file's extension. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <span>
#include <string>

#include "tools/data/files/Disk.h"
#include "tools/data/values/ChunkWriter.h"
#include "tools/data/values/FormatOptions.h"
#include "tools/data/values/TypedValue.h"
#include "tools/data/values/ValueReader.h"

namespace pipec::data {

/// In lower case, with its dot.
std::string extensionOf(const std::string& path);

/// Whether an argument names a file in which rows can only have one length, text aside.
bool holdsEvenRows(const std::string& argument);

using FileOpener = std::function<FileBytes(const std::string& path)>;

/// `argument` is JSON, or else names a file. The input's `name` picks one of several columns or arrays in a file. An
/// array in a .npy file, a table or a raw file stays there for now, and any other value is read at once. Text that must
/// be converted is spooled if it has more than `memoryBytes`. The type must outlive the reader.
std::unique_ptr<ValueReader> openValue(const rt::Type& type, const std::string& argument, const std::string& name,
                                       const FormatOptions& options, const FileOpener& open,
                                       size_t memoryBytes = SIZE_MAX);

/// As `openValue`, but whole, and from a copy of the file.
rt::HostValue readValue(const rt::Type& type, const std::string& argument, const FormatOptions& options = {});

/// Reads a .npy, .npz, .csv, .tsv or .json file as the type that its contents suggest, and any other as `[u8]`. Names
/// in the file become field names that a script can spell.
TypedValue decodeInferred(const std::string& extension, const FileBytes& file, const FormatOptions& options = {});

/// Refuses, before a run is spent on them, values whose types the file cannot hold. Only a .npz file holds several.
void checkWritable(const std::string& path, std::span<const NamedValue> values);

// The values that these write must have passed `checkWritable`.

void writeValues(FileBatch& batch, const std::string& path, std::span<const NamedValue> values,
                 const FormatOptions& options);
/// In the format that `path` names.
void encode(std::FILE* file, const std::string& path, std::span<const NamedValue> values, const FormatOptions& options);
/// Null if the format needs to see all chunks before it writes any. The file must allow seeking, and `named`, of which
/// only the name and type are used, must outlive the writer.
std::unique_ptr<ChunkWriter> startWriting(std::FILE* file, const std::string& path, const NamedValue& named,
                                          const FormatOptions& options);

}  // namespace pipec::data
