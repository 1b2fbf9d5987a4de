// How much of the machine this process may use. In a container that is less than the machine has.
#pragma once

#include <cstddef>

namespace pipec::host {

/// The processors in the affinity mask, capped by the control group's quota and by the room for their threads.
/// `PIPEC_THREADS` overrides all that.
unsigned usableThreads();

/// How many more bytes the process can touch before the system, or its control group, runs out.
size_t availableMemory();

/// What `ulimit -v` or `ulimit -d` lets the process map, touched or not.
size_t addressSpace();

/// A smaller block is taken to be touched at once, and its exact size matters only when it is claimed.
inline constexpr size_t kLargeBytes = size_t{1} << 20;

/// Linux grants more memory than it has, and kills the process that touches it. So whoever allocates asks here too,
/// and says when the block is freed. False if the system could not back it. It rarely has to ask the system.
[[nodiscard]] bool claimMemory(size_t bytes) noexcept;
void returnMemory(size_t bytes) noexcept;

}  // namespace pipec::host
