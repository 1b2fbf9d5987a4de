// Choosing how to read or write a value, by what the command line says. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <string>

#include "runtime/Value.h"
#include "tools/pipec/data/Files.h"

namespace pipec::data {

/// `argument` is JSON, or else names a file.
rt::HostValue readValue(const rt::Type& type, const std::string& argument);

/// Refuses, before a run is spent on it, a file whose format cannot hold the type.
void checkWritable(const rt::Type& type, const std::string& path);

void writeValue(FileBatch& batch, const std::string& path, const rt::Type& type, const rt::HostValue& value);

}  // namespace pipec::data
