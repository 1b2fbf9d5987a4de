// Turns a crash of simulated code into an exception.
#pragma once

#include <functional>

namespace pipec::host::sim {

/// Throws `std::logic_error` if the processor traps on this thread during `work`, on whichever stack. The frames in
/// between are dropped without unwinding, so they must own nothing at the points where that can happen.
void runCatchingTraps(const std::function<void()>& work);

}  // namespace pipec::host::sim
