// Arrow's numbers, decimals and times as scalars. Failures are `rt::Error::Kind::Call`.
#pragma once

#include "tools/data/arrow/Field.h"
#include "tools/data/arrow/Places.h"

namespace pipec::data::arrow {

/// Whether some values of the field are values of the type.
bool mayServe(const Field& field, const rt::Type& scalar);

/// Goes by each value: an integer must fit exactly, and a float is rounded once. `to` has room for a word more.
/// Returns false if a value is missing, and nothing stands in for it.
bool convertNumbers(const Field& field, const void* items, Places places, const rt::Type& scalar, std::byte* to);

/// Of a number, decimal or time, as a script would print it.
std::string textOf(const Field& field, const void* items, int64_t at);

}  // namespace pipec::data::arrow
