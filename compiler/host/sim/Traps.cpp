#include "compiler/host/sim/Traps.h"

#include <setjmp.h>
#include <signal.h>

#include <mutex>
#include <stdexcept>

#include "compiler/host/Mapping.h"

namespace pipec::host::sim {
namespace {

constexpr int kSignals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
constexpr size_t kSignalStackBytes = size_t{64} << 10;

struct sigaction previousActions[NSIG];
thread_local sigjmp_buf* recovery = nullptr;

void onTrap(int signal) {
  if (recovery) siglongjmp(*recovery, signal);
  // Not the simulator's doing, so it goes where it would have gone.
  sigaction(signal, &previousActions[signal], nullptr);
  raise(signal);
}

void installHandlers() {
  struct sigaction action = {};
  action.sa_handler = onTrap;
  // With the signal left unblocked, the jump has no mask to restore.
  action.sa_flags = SA_ONSTACK | SA_NODEFER;
  for (int signal : kSignals) sigaction(signal, &action, &previousActions[signal]);
}

/// Catches this thread's traps while it lives. The handler gets its own stack, as the trap may be a stack overflow.
class Catcher {
 public:
  explicit Catcher(sigjmp_buf& target) {
    static std::once_flag installed;
    std::call_once(installed, installHandlers);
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
  stack_t previousStack_ = {};
};

}  // namespace

void runCatchingTraps(const std::function<void()>& work) {
  sigjmp_buf target;
  Catcher catcher(target);
  switch (sigsetjmp(target, 0)) {
    case 0: return work();
    case SIGFPE: throw std::logic_error("an integer division overflowed or was by zero");
    case SIGILL: throw std::logic_error("a thread reached code that is meant to be unreachable");
    default: throw std::logic_error("a memory access was out of bounds or misaligned");
  }
}

}  // namespace pipec::host::sim
