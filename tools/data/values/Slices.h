// Cutting arrays into chunks, and joining them.
#pragma once

#include <span>

#include "tools/data/values/Layout.h"

namespace pipec::data {

inline int64_t lengthOf(const rt::HostValue& array) { return static_cast<int64_t>(std::get<Word>(array[0])); }

/// Items `begin` to `end` of an array. Only offsets are copied.
rt::HostValue slice(const Layout& array, const rt::HostValue& value, int64_t begin, int64_t end);

/// The arrays end to end. Their offsets must start at 0.
rt::HostValue concatenate(const Layout& array, std::span<const rt::HostValue> values);

/// Fills `to` with the column's items from `begin` on, packed.
void copyItems(std::span<std::byte> to, const rt::HostColumn& column, int64_t begin, int itemBytes);

}  // namespace pipec::data
