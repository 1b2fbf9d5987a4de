// Stopping a run early, on Ctrl-C or at a deadline, in a program that goes on afterwards.
#pragma once

#include <chrono>
#include <thread>

#include "runtime/machine/Stopper.h"

namespace pipec::host {

/// While it lives, SIGINT asks for an interrupt instead of what it did before, and ends a `poll` on this thread.
/// Only one thread may have any.
class InterruptCatcher {
 public:
  InterruptCatcher();
  InterruptCatcher(const InterruptCatcher&) = delete;
  ~InterruptCatcher();

  /// Whether SIGINT went to a function before, rather than ending the process or being ignored.
  static bool replacesHandler();
};

/// For the runs that an interrupt or a deadline should stop.
rt::Stopper& interruptStopper();

bool interruptIsPending();
/// Throws `rt::Interrupted`, also past a deadline.
void throwIfInterrupted();
void clearInterrupt();

/// Stops runs once its time is up, for as long as it lives. One at a time.
class Deadline {
 public:
  explicit Deadline(std::chrono::milliseconds allowed);
  ~Deadline();

 private:
  std::jthread timer_;
};

}  // namespace pipec::host
