// Room for the CPU's kernels, which keep their tiles on the stack, whatever thread launches them.
#pragma once

#include <memory>

#include "runtime/machine/Device.h"

namespace pipec {

/// The same kernels, but each launch moves the calling thread to a large stack until it is over. Threads take turns.
std::unique_ptr<rt::Kernels> withOwnStack(std::unique_ptr<rt::Kernels> kernels);

}  // namespace pipec
