#include "compiler/devices/host/Interrupt.h"

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <mutex>

namespace pipec::host {
namespace {

constinit rt::Stopper stopper;
std::atomic<bool> pending = false;

int catchers = 0;
std::atomic<pthread_t> catchingThread;
struct sigaction previousAction;

/// Ctrl-C reaches any one thread.
void onSignal(int signal) {
  if (pthread_self() != catchingThread) return void(pthread_kill(catchingThread, signal));
  pending = true;
  stopper.request();
}

/// A child that another thread forks has no catcher that would end.
void forgetOthersCatchers() {
  if (catchers == 0 || pthread_self() == catchingThread) return;
  catchers = 0;
  sigaction(SIGINT, &previousAction, nullptr);
}

[[gnu::constructor]] void watchForks() { pthread_atfork(nullptr, nullptr, forgetOthersCatchers); }

void withdrawUnlessPending() {
  stopper.withdraw();
  if (pending) stopper.request();
}

void expireAfter(const std::stop_token& cancel, std::chrono::milliseconds allowed) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, cancel, allowed, [] { return false; });
  if (!cancel.stop_requested()) stopper.request();
}

}  // namespace

InterruptCatcher::InterruptCatcher() {
  if (catchers++ > 0) return;
  catchingThread = pthread_self();
  struct sigaction action = {};
  action.sa_handler = onSignal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, &previousAction);
}

InterruptCatcher::~InterruptCatcher() {
  if (--catchers == 0) sigaction(SIGINT, &previousAction, nullptr);
}

bool InterruptCatcher::replacesHandler() {
  return previousAction.sa_handler != SIG_DFL && previousAction.sa_handler != SIG_IGN;
}

rt::Stopper& interruptStopper() { return stopper; }

bool interruptIsPending() { return pending; }

void throwIfInterrupted() {
  if (stopper.isRequested()) throw rt::Interrupted();
}

void clearInterrupt() {
  pending = false;
  withdrawUnlessPending();
}

Deadline::Deadline(std::chrono::milliseconds allowed) : timer_(expireAfter, allowed) {}

Deadline::~Deadline() {
  timer_.request_stop();
  timer_.join();
  withdrawUnlessPending();
}

}  // namespace pipec::host
