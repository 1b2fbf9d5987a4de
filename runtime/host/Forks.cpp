#include "runtime/host/Forks.h"

#include <pthread.h>

#include <memory>

namespace pipec::rt {
namespace {

std::shared_mutex forking;
uint32_t generation = 1;

void startChild() {
  ++generation;
  // Unlocking would fail, since the thread that locked it has another id here.
  std::construct_at(&forking);
}

[[gnu::constructor]] void watchForks() {
  pthread_atfork([] { forking.lock(); }, [] { forking.unlock(); }, startChild);
}

}  // namespace

std::shared_lock<std::shared_mutex> delayForks() { return std::shared_lock(forking); }

uint32_t processGeneration() { return generation; }

void ProcessMutex::lock() {
  while (heldIn_.exchange(generation) == generation) heldIn_.wait(generation);
}

void ProcessMutex::unlock() {
  heldIn_ = 0;
  heldIn_.notify_one();
}

}  // namespace pipec::rt
