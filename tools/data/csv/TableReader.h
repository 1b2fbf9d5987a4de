// Reading a table whose columns are known, whole or in chunks.
#pragma once

#include "tools/data/csv/Format.h"
#include "tools/data/values/ValueReader.h"

namespace pipec::data::csv {

/// `format` has no numerals yet, since choosing them may take a pass. The type must outlive the reader.
std::unique_ptr<ValueReader> readTable(const rt::Type& type, Format format, FileBytes text);

}  // namespace pipec::data::csv
