// Values in CSV and TSV files. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <cstdio>
#include <optional>
#include <string_view>

#include "tools/data/values/ChunkWriter.h"
#include "tools/data/values/FormatOptions.h"
#include "tools/data/values/TypedValue.h"
#include "tools/data/values/ValueReader.h"

namespace pipec::data {

/// What separates cells in a file with this extension, if it is a table at all.
inline std::optional<char> delimiterOf(std::string_view extension) {
  if (extension == ".csv") return ',';
  if (extension == ".tsv") return '\t';
  return std::nullopt;
}

/// `text` is UTF-8. Records take columns by name, tuples and rows take them in order, and a plain array takes the only
/// column or the one called `name`. `delimiter` serves where the text shows no other.
std::unique_ptr<ValueReader> openCsv(const rt::Type& type, const std::string& name, const FileBytes& text,
                                     char delimiter, const FormatOptions& options);

/// An array of records whose fields are `bool`, `i64`, `f64` or `str`; or a plain array, of one column with no header.
TypedValue loadCsv(std::string_view text, char delimiter, const FormatOptions& options);

void checkFitsCsv(const rt::Type& type);

/// Refuses rows of unequal lengths.
std::unique_ptr<ChunkWriter> startCsv(std::FILE* file, const NamedValue& named, char delimiter,
                                      const FormatOptions& options);

}  // namespace pipec::data
