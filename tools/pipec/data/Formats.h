// Choosing how to read or write a value, by a file's extension. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <span>
#include <string>

#include "tools/pipec/data/Disk.h"
#include "tools/pipec/data/TypedValue.h"

namespace pipec::data {

/// `argument` is JSON, or else names a file. The input's `name` picks one of several columns or arrays in a file.
rt::HostValue readValue(const rt::Type& type, const std::string& argument, const std::string& name = "",
                        const std::function<FileBytes(const std::string& path)>& open = readFile);

TypedValue decodeInferred(const std::string& extension, const FileBytes& file);

/// Refuses, before a run is spent on them, values whose types the file cannot hold. Only a .npz file holds several.
void checkWritable(const std::string& path, std::span<const NamedValue> values);

/// The values must have passed `checkWritable`.
void writeValues(FileBatch& batch, const std::string& path, std::span<const NamedValue> values);

}  // namespace pipec::data
