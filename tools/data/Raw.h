#pragma once

#include <cstdio>

#include "tools/data/Layout.h"

namespace pipec::data {

/// Writes the scalars at positions `begin` to `end` of a column: packed, little-endian, and each `bool` as 0 or 1.
void writeRaw(std::FILE* file, const Layout& scalar, const rt::HostValue& value, int64_t begin, int64_t end);

}  // namespace pipec::data
