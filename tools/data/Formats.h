// Choosing how to read or write a value, by a file's name. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <span>
#include <string>

#include "tools/data/FileName.h"
#include "tools/data/files/Disk.h"
#include "tools/data/values/ChunkWriter.h"
#include "tools/data/values/FormatOptions.h"
#include "tools/data/values/TypedValue.h"
#include "tools/data/values/ValueReader.h"

namespace pipec::data {

/// Whether an argument names a file in which rows can only have one length, text aside.
bool holdsEvenRows(const std::string& argument);

/// The file that an argument names, if all of it will be needed.
std::optional<std::string> fileToReadAhead(const std::string& argument);

using FileOpener = std::function<FileBytes(const std::string& path)>;

/// `argument` is JSON, or else names files as `FileName` and `expand` have it. The name of the `input` picks one of
/// several columns or arrays in a file. An array in a .npy file, a table or a raw file stays there for now, and any
/// other value is read at once. What must be converted is spooled if it has more than `memoryBytes`. `open` serves a
/// file that is alone. The type must outlive the reader.
std::unique_ptr<ValueReader> openValue(const rt::Type& type, const std::string& argument, const std::string& input,
                                       const FormatOptions& options, const FileOpener& open,
                                       size_t memoryBytes = SIZE_MAX);

/// As `openValue`, but whole, and from a copy of the file.
rt::HostValue readValue(const rt::Type& type, const std::string& argument, const FormatOptions& options = {});

/// Reads a copy of the files as the type that their contents suggest, and as `[u8]` if they have no known format. Names
/// in a file become field names that a script can spell.
TypedValue loadValue(const std::string& argument, const FormatOptions& options = {});
/// The same, of one file's bytes.
TypedValue decodeInferred(FileName name, const FileBytes& stored, const FormatOptions& options = {});

/// Refuses, before a run is spent on them, values whose types the file cannot hold. Only a .npz file holds several.
void checkWritable(const std::string& argument, std::span<const NamedValue> values);

// The values that these write must have passed `checkWritable`.

void writeValues(FileBatch& batch, const std::string& argument, std::span<const NamedValue> values,
                 const FormatOptions& options);
/// In the format that `argument` names.
void encode(std::FILE* file, const std::string& argument, std::span<const NamedValue> values,
            const FormatOptions& options);
/// Null if the format needs to see all chunks before it writes any. The file must allow seeking, and `named`, of which
/// only the name and type are used, must outlive the writer.
std::unique_ptr<ChunkWriter> startWriting(std::FILE* file, const std::string& argument, const NamedValue& named,
                                          const FormatOptions& options);

}  // namespace pipec::data
