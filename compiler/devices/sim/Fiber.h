// Cooperative threads, each with its own stack.
#pragma once

#include <boost/context/fiber.hpp>
#include <cstddef>
#include <memory>
#include <span>

namespace pipec::host::sim {

/// A place where execution can be suspended. One that was never started stands for the caller's own stack.
class Fiber {
 public:
  /// Ends by switching away, never by returning or throwing.
  using Entry = void (*)(Fiber& self);

  Fiber() : suspended_() {}
  ~Fiber() {}  // NOLINT(modernize-use-equals-default): the union would delete a defaulted one.

  /// The next switch to this fiber calls `entry`. Whatever the fiber was doing is dropped.
  void start(std::span<std::byte> stack, Entry entry) {
    std::construct_at(&suspended_, std::allocator_arg, LentStack{stack}, [this, entry](Context&& previous) {
      arrive(std::move(previous));
      entry(*this);
      return Context();
    });
  }

  /// Suspends the caller in this fiber.
  void switchTo(Fiber& next) {
    next.resumer_ = this;
    arrive(std::move(next.suspended_).resume());
  }

 private:
  using Context = boost::context::fiber;

  struct LentStack {
    std::span<std::byte> bytes;

    boost::context::stack_context allocate() const { return {bytes.size(), bytes.data() + bytes.size()}; }
    static void deallocate(boost::context::stack_context& /*stack*/) noexcept {}
  };

  void arrive(Context&& previous) { std::construct_at(&resumer_->suspended_, std::move(previous)); }

  union {
    Context suspended_;  ///< Never destroyed, since that would throw through a kernel, which has no unwind tables.
  };
  Fiber* resumer_ = nullptr;
};

}  // namespace pipec::host::sim
