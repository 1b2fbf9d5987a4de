// Parsing a table's rows piece by piece, on several threads.
#pragma once

#include "tools/data/csv/Format.h"
#include "tools/data/values/ValueReader.h"

namespace pipec::data::csv {

/// Refuses with the first flaw in the text.
std::unique_ptr<ValueReader> readBody(std::shared_ptr<const Format> format);

}  // namespace pipec::data::csv
