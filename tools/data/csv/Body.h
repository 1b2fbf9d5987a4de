// Parsing all of a table's rows, on several threads.
#pragma once

#include <string_view>

#include "runtime/values/Value.h"
#include "tools/data/csv/Piece.h"

namespace pipec::data::csv {

/// The number of rows, and then the leaves of each column. Throws the first `Flaw` in the text.
rt::HostValue parseBody(const Format& format, std::string_view text);
/// The same, of one piece.
rt::HostValue valueOf(const Format& format, const Piece& piece);

}  // namespace pipec::data::csv
