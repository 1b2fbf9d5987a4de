// Ctrl-C, for a program that outlives it.
#pragma once

#include <exception>

#include "compiler/host/Abi.h"

namespace pipec::host {

struct Interrupted : std::exception {
  const char* what() const noexcept override { return "interrupted"; }
};

/// From now on, SIGINT asks for an interrupt and does not end the process. It also ends a `poll` on this thread.
void catchInterrupts();

bool interruptIsPending();
void throwIfInterrupted();
void clearInterrupt();

/// Runs a block, but abandons it, wherever it has got to, once an interrupt is pending.
void runUntilInterrupted(CpuKernel kernel, const Word* arguments, int64_t block, int64_t blocks) noexcept;

}  // namespace pipec::host
