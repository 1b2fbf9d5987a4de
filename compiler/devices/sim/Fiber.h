// Cooperative threads, each with its own stack.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace pipec::host::sim {

/// A place where execution can be suspended. One that was never started stands for the caller's own stack.
struct Fiber {
  /// Ends by switching away, never by returning or throwing.
  using Entry = void (*)(Fiber& self);

  /// The next switch to this fiber calls `entry`. Whatever the fiber was doing is dropped, without unwinding.
  /// The stack must end at a multiple of 16.
  void start(std::span<std::byte> stack, Entry entry);

  void* suspended = nullptr;
};

/// Suspends the caller in `from`, and makes the call that suspended `to` return `value`. It is fastest as a tail call.
extern "C" uint32_t pipecSwitchFiber(Fiber* to, Fiber* from, uint32_t value);

}  // namespace pipec::host::sim
