// Joining the chunks of an array.
#pragma once

#include <span>

#include "tools/data/values/Layout.h"

namespace pipec::data {

/// The arrays end to end. Their offsets must start at 0.
rt::HostValue concatenate(const Layout& array, std::span<const rt::HostValue> values);

}  // namespace pipec::data
