// A kernel holds no lock and owns nothing, so a signal handler may jump out of it. Unlike polling, that costs kernels
// nothing, and it also ends endless loops and waits for other blocks.
#include "compiler/host/Interrupt.h"

#include <unistd.h>

#include <atomic>
#include <csetjmp>
#include <csignal>

namespace pipec::host {
namespace {

/// Never freed, since the handler may be walking the list.
struct Listener {
  pid_t thread;
  Listener* next;
};

std::atomic<Listener*> listeners = nullptr;
std::atomic<bool> pending = false;
constinit thread_local std::atomic<sigjmp_buf*> wayOut = nullptr;

void listenOnThisThread() {
  constinit thread_local Listener* self = nullptr;
  if (self) return;
  self = new Listener{gettid(), listeners};
  while (!listeners.compare_exchange_weak(self->next, self)) {
  }
}

/// The signal reaches any one thread, which passes it on to the others.
void onSignal(int signal, siginfo_t* info, void* /*context*/) {
  if (info->si_code != SI_TKILL) {
    pending = true;
    for (const Listener* listener = listeners; listener; listener = listener->next) {
      if (listener->thread != gettid()) tgkill(getpid(), listener->thread, signal);
    }
  }
  if (sigjmp_buf* target = wayOut; target && pending) siglongjmp(*target, 1);
}

}  // namespace

void catchInterrupts() {
  listenOnThisThread();
  struct sigaction action = {};
  action.sa_sigaction = onSignal;
  // The signal stays unblocked in its handler, so that jumping out needs no saved mask, which takes a system call.
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER;
  sigaction(SIGINT, &action, nullptr);
}

bool interruptIsPending() { return pending; }

void throwIfInterrupted() {
  if (pending) throw Interrupted();
}

void clearInterrupt() { pending = false; }

void runUntilInterrupted(CpuKernel kernel, const Word* arguments, int64_t block, int64_t blocks) noexcept {
  listenOnThisThread();
  sigjmp_buf here;
  if (sigsetjmp(here, 0) == 0) {
    wayOut = &here;
    if (!pending) kernel(arguments, block, blocks);
  }
  wayOut = nullptr;
}

}  // namespace pipec::host
