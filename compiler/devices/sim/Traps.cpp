#include "compiler/devices/sim/Traps.h"

#include <setjmp.h>
#include <signal.h>

#include <mutex>
#include <stdexcept>

#include "compiler/devices/host/Mapping.h"
#include "runtime/host/Forks.h"

namespace pipec::host::sim {
namespace {

constexpr int kSignals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
constexpr size_t kSignalStackBytes = size_t{64} << 10;

struct sigaction previousActions[NSIG];
thread_local sigjmp_buf* recovery = nullptr;

void onTrap(int signal, siginfo_t* info, void* context) {
  if (recovery) siglongjmp(*recovery, signal);
  // Not the simulator's doing, so it goes where it would have gone. A JVM, for one, traps in its ordinary work.
  const struct sigaction& previous = previousActions[signal];
  if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) {
    sigaction(signal, &previous, nullptr);
    raise(signal);
  } else if (previous.sa_flags & SA_SIGINFO) {
    previous.sa_sigaction(signal, info, context);
  } else {
    previous.sa_handler(signal);
  }
}

/// The handlers are in place only while one of these lives, since the process may be someone else's.
class Handlers {
 public:
  Handlers() {
    const auto delay = rt::delayForks();
    const std::lock_guard lock(mutex_);
    if (users_++ > 0) return;
    struct sigaction action = {};
    action.sa_sigaction = onTrap;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    for (int signal : kSignals) {
      // In two steps, or another thread could trap before there is anything to pass that on to.
      sigaction(signal, nullptr, &previousActions[signal]);
      sigaction(signal, &action, nullptr);
    }
  }

  ~Handlers() {
    const auto delay = rt::delayForks();
    const std::lock_guard lock(mutex_);
    if (--users_ > 0) return;
    for (int signal : kSignals) sigaction(signal, &previousActions[signal], nullptr);
  }

 private:
  static inline std::mutex mutex_;
  static inline int users_ = 0;
};

/// Catches this thread's traps while it lives. The handler gets its own stack, as the trap may be a stack overflow.
class Catcher {
 public:
  explicit Catcher(sigjmp_buf& target) {
    thread_local Mapping memory(kSignalStackBytes);
    stack_t stack = {};
    stack.ss_sp = memory.bytes().data();
    stack.ss_size = memory.bytes().size();
    sigaltstack(&stack, &previousStack_);
    recovery = &target;
  }

  ~Catcher() {
    recovery = nullptr;
    sigaltstack(&previousStack_, nullptr);
  }

 private:
  Handlers handlers_;
  stack_t previousStack_ = {};
};

}  // namespace

void runCatchingTraps(const std::function<void()>& work) {
  sigjmp_buf target;
  Catcher catcher(target);
  // TSan blocks every signal in a handler whatever its flags, so the jump must restore the mask.
  switch (sigsetjmp(target, 1)) {
    case 0: return work();
    case SIGFPE: throw std::logic_error("an integer division overflowed or was by zero");
    case SIGILL: throw std::logic_error("a thread reached code that is meant to be unreachable");
    default: throw std::logic_error("a memory access was out of bounds or misaligned");
  }
}

}  // namespace pipec::host::sim
