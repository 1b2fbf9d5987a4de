// Names from Thrust, CUB, NumPy, Python and C++, and what Pipe has in their place.
#pragma once

#include <optional>
#include <string_view>

namespace pipec {

/// Words that can follow "write". Names that Pipe shares have no entry.
std::optional<std::string_view> counterpartOf(std::string_view name);

/// Whether other languages put the name before those of a library, as in `np.sum` and `thrust::sort`.
bool isForeignPrefix(std::string_view name);

}  // namespace pipec
