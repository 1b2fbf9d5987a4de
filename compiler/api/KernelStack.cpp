// A new thread, as the compiler gets, would cost more than a small launch.
#include "compiler/api/KernelStack.h"

#include <boost/context/fiber.hpp>
#include <exception>

#include "compiler/host/Mapping.h"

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

class KernelsWithStack final : public rt::Kernels {
 public:
  explicit KernelsWithStack(std::unique_ptr<rt::Kernels> kernels) : kernels_(std::move(kernels)) {}

  int64_t residency(uint32_t kernel) override { return kernels_->residency(kernel); }

  void launch(uint32_t kernel, int64_t blocks, std::span<const Word> arguments) override {
    std::exception_ptr failure;
    const auto run = [&](context::fiber&& caller) {
      try {
        kernels_->launch(kernel, blocks, arguments);
      } catch (const std::exception&) {
        failure = std::current_exception();
      }
      return std::move(caller);
    };
    context::fiber(std::allocator_arg, ThreadsStack(), run).resume();
    if (failure) std::rethrow_exception(failure);
  }

 private:
  std::unique_ptr<rt::Kernels> kernels_;
};

}  // namespace

std::unique_ptr<rt::Kernels> withOwnStack(std::unique_ptr<rt::Kernels> kernels) {
  return std::make_unique<KernelsWithStack>(std::move(kernels));
}

}  // namespace pipec
