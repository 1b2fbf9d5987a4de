// Scalars in cells, read and written so that every float but a NaN comes back bit for bit.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/values/Type.h"
#include "tools/data/csv/Numerals.h"

namespace pipec::data::csv {

/// `text` has no spaces around it. An empty float is NaN.
std::optional<Word> readScalar(Scalar type, std::string_view text, Numerals numerals);

/// Why `readScalar` gave nothing.
std::string explainUnreadable(Scalar type, std::string_view text, Numerals numerals);

/// Whether `text` is a float with either decimal mark.
bool isNumber(std::string_view text);

/// Whether `text` is `true` or `false`, in any case.
bool isTruthValue(std::string_view text);

void appendScalar(std::string& text, Scalar type, Word word);

}  // namespace pipec::data::csv
