// One value to a file, with no type declared for it. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <string>

#include "tools/data/files/Disk.h"
#include "tools/data/values/FormatOptions.h"
#include "tools/data/values/TypedValue.h"

namespace pipec::data {

/// Reads a .npy, .npz, .csv, .tsv or .json file as the type that its contents suggest, and any other as `[u8]`. Names
/// in the file become field names that a script can spell.
TypedValue loadFile(const std::string& path, const FormatOptions& options);

/// Writes whole or not at all, in the format that the path's extension names.
void saveFile(const std::string& path, const rt::Type& type, const rt::HostValue& value, const FormatOptions& options);

}  // namespace pipec::data
