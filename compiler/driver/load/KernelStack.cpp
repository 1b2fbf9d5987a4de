// A new thread, as the compiler gets, would cost more than a small launch.
#include "compiler/driver/load/KernelStack.h"

#include <boost/context/fiber.hpp>
#include <exception>
#include <mutex>

#include "compiler/devices/host/Mapping.h"
#include "runtime/host/Forks.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

namespace pipec {
namespace {

namespace context = boost::context;

/// As for the pool's threads. Only the pages that are touched take memory.
constexpr size_t kStackBytes = size_t{64} << 20;

/// Lends every fiber of a thread the same stack. Boost's own allocators would make the library need static
/// thread-local storage, which a process may have run out of when it comes to load it.
struct ThreadsStack {
  static context::stack_context allocate() {
    thread_local const host::Mapping memory(kStackBytes);
    context::stack_context stack;
    stack.size = memory.bytes().size();
    stack.sp = memory.bytes().data() + stack.size;
    return stack;
  }
  static void deallocate(context::stack_context&) noexcept {}
};

/// ASan must know which stack is in use, to clean it after an exception. Other builds need tell nobody.
struct StackNotice {
#ifdef __SANITIZE_ADDRESS__
  StackNotice() {
    const context::stack_context stack = ThreadsStack::allocate();
    __sanitizer_start_switch_fiber(&frames, static_cast<char*>(stack.sp) - stack.size, stack.size);
  }
  ~StackNotice() { __sanitizer_finish_switch_fiber(frames, nullptr, nullptr); }
  void arrive() { __sanitizer_finish_switch_fiber(nullptr, &bottom, &size); }
  void leave() const { __sanitizer_start_switch_fiber(nullptr, bottom, size); }

  // The caller's.
  void* frames = nullptr;
  const void* bottom = nullptr;
  size_t size = 0;
#else
  void arrive() {}
  void leave() const {}
#endif
};

/// Returns what `work` throws.
template <typename Work>
std::exception_ptr onThreadsStack(Work work) {
  std::exception_ptr failure;
  StackNotice notice;
  const auto run = [&](context::fiber&& caller) {
    notice.arrive();
    try {
      work();
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    notice.leave();
    return std::move(caller);
  };
  context::fiber(std::allocator_arg, ThreadsStack(), run).resume();
  return failure;
}

class KernelsWithStack final : public rt::Kernels {
 public:
  explicit KernelsWithStack(std::unique_ptr<rt::Kernels> kernels) : kernels_(std::move(kernels)) {}

  int64_t residency(uint32_t kernel) override { return kernels_->residency(kernel); }

  void launch(uint32_t kernel, rt::Grid grid, std::span<const Word> arguments) override {
    const std::lock_guard lock(launching_);
    const std::exception_ptr failure = onThreadsStack([&] { kernels_->launch(kernel, grid, arguments); });
    if (failure) std::rethrow_exception(failure);
  }

 private:
  std::unique_ptr<rt::Kernels> kernels_;
  rt::ProcessMutex launching_;
};

}  // namespace

std::unique_ptr<rt::Kernels> withOwnStack(std::unique_ptr<rt::Kernels> kernels) {
  return std::make_unique<KernelsWithStack>(std::move(kernels));
}

}  // namespace pipec
