// A kernel holds no lock and owns nothing, so a signal handler may jump out of it. Unlike polling, that costs kernels
// nothing, and it also ends endless loops and waits for other blocks.
#include "compiler/devices/host/Interrupt.h"

#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <csetjmp>
#include <csignal>
#include <mutex>

namespace pipec::host {
namespace {

/// Never freed, since the handler may be walking the list.
struct Listener {
  pid_t thread;
  Listener* next;
};

std::atomic<Listener*> listeners = nullptr;
std::atomic<bool> pending = false;
std::atomic<bool> overdue = false;
constinit thread_local std::atomic<sigjmp_buf*> wayOut = nullptr;

void listenOnThisThread() {
  constinit thread_local Listener* self = nullptr;
  if (self) return;
  self = new Listener{gettid(), listeners};
  while (!listeners.compare_exchange_weak(self->next, self)) {
  }
}

void signalOtherListeners() {
  for (const Listener* listener = listeners; listener; listener = listener->next) {
    if (listener->thread != gettid()) tgkill(getpid(), listener->thread, SIGINT);
  }
}

/// Ctrl-C reaches any one thread, which passes it on to the others.
void onSignal(int /*signal*/, siginfo_t* info, void* /*context*/) {
  if (info->si_code != SI_TKILL) {
    pending = true;
    signalOtherListeners();
  }
  if (sigjmp_buf* target = wayOut; target && (pending || overdue)) siglongjmp(*target, 1);
}

void expireAfter(const std::stop_token& cancel, std::chrono::milliseconds allowed) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, cancel, allowed, [] { return false; });
  if (cancel.stop_requested()) return;
  overdue = true;
  signalOtherListeners();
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
  if (overdue) throw Overdue();
}

void clearInterrupt() { pending = false; }

Deadline::Deadline(std::chrono::milliseconds allowed) : timer_(expireAfter, allowed) {}

Deadline::~Deadline() {
  timer_.request_stop();
  timer_.join();
  overdue = false;
}

void runUntilInterrupted(CpuKernel kernel, const Word* arguments, int64_t block, int64_t blocks) noexcept {
  listenOnThisThread();
  sigjmp_buf here;
  if (sigsetjmp(here, 0) == 0) {
    wayOut = &here;
    if (!pending && !overdue) kernel(arguments, block, blocks);
  }
  wayOut = nullptr;
}

}  // namespace pipec::host
