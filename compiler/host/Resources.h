// How much of the machine this process may use. In a container that is less than the machine has.
#pragma once

#include <cstddef>

namespace pipec::host {

/// The processors in the affinity mask, capped by the control group's quota. `PIPEC_THREADS` overrides both.
unsigned usableThreads();

/// How many more bytes the process can touch before the system, or its control group, runs out.
size_t availableMemory();

}  // namespace pipec::host
