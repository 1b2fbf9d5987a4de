// Ending a run early, from another thread or from a signal's handler.
#pragma once

#include <atomic>
#include <exception>

#include "runtime/values/Type.h"

namespace pipec::rt {

/// In the failure slot, tells the kernels that run on the host to leave at once, whatever they have not done.
constexpr Word kInterrupted = ~Word{1};

struct Interrupted : std::exception {
  const char* what() const noexcept override { return "interrupted"; }
};

/// Serves one run at a time. A request stays until it is withdrawn.
class Stopper {
 public:
  /// Safe in a signal's handler.
  void request() noexcept;
  void withdraw() noexcept { isRequested_ = false; }
  bool isRequested() const noexcept { return isRequested_; }

  /// While it lives, a request also goes to a failure slot in the host's memory.
  class Relay {
   public:
    Relay(Stopper& stopper, Word& failure) noexcept;
    Relay(const Relay&) = delete;
    ~Relay();

   private:
    Stopper& stopper_;
  };

 private:
  std::atomic<bool> isRequested_ = false;
  std::atomic<Word*> failure_ = nullptr;
  std::atomic<int> requestsUnderWay_ = 0;
};

}  // namespace pipec::rt
