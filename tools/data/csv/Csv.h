// Values in tables of text: CSV, TSV and their like. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <cstdio>
#include <string_view>

#include "tools/data/values/ChunkWriter.h"
#include "tools/data/values/FormatOptions.h"
#include "tools/data/values/TypedValue.h"
#include "tools/data/values/ValueReader.h"

namespace pipec::data {

/// `text` is UTF-8. Records take columns by name, tuples and rows take them in order, and a plain array takes the only
/// column or the one called `name`. `separator` serves where the text shows no other.
std::unique_ptr<ValueReader> openCsv(const rt::Type& type, const std::string& name, const FileBytes& text,
                                     char separator, const FormatOptions& options);

/// An array of records, or a plain array for one column with no header.
TypedValue loadCsv(const FileBytes& text, char separator, const FormatOptions& options);

/// Whether the first rows have equal numbers of cells, and a column of numbers or dates.
bool resemblesTable(std::string_view text, char separator, const FormatOptions& options);

void checkFitsCsv(const rt::Type& type);

/// Refuses rows of unequal lengths.
std::unique_ptr<ChunkWriter> startCsv(std::FILE* file, const NamedValue& named, char separator,
                                      const FormatOptions& options);

}  // namespace pipec::data
