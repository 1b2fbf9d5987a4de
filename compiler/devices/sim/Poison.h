// What the simulator puts in memory that nothing has written yet.
#pragma once

#include <cstddef>

namespace pipec::host::sim {

/// Repeated, it is huge as any integer or float, so it spoils a sum and faults as an index.
constexpr std::byte kPoison{0x7B};

}  // namespace pipec::host::sim
