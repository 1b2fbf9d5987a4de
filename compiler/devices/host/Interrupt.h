// Stopping a run early, on Ctrl-C or at a deadline, in a program that goes on afterwards.
#pragma once

#include <chrono>
#include <exception>
#include <thread>

#include "compiler/devices/host/Abi.h"

namespace pipec::host {

struct Interrupted : std::exception {
  const char* what() const noexcept override { return "interrupted"; }
};

struct Overdue : std::exception {};

/// From now on, SIGINT asks for an interrupt and does not end the process. It also ends a `poll` on this thread.
void catchInterrupts();

bool interruptIsPending();
/// Throws `Interrupted`, or `Overdue` past a deadline.
void throwIfInterrupted();
void clearInterrupt();

/// Stops kernels once its time is up, for as long as it lives. One at a time, and only after `catchInterrupts`.
class Deadline {
 public:
  explicit Deadline(std::chrono::milliseconds allowed);
  ~Deadline();

 private:
  std::jthread timer_;
};

/// Runs a block, but abandons it, wherever it has got to, on an interrupt or at a deadline.
void runUntilInterrupted(CpuKernel kernel, const Word* arguments, int64_t block, int64_t blocks) noexcept;

}  // namespace pipec::host
