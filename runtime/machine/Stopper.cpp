#include "runtime/machine/Stopper.h"

#include <thread>

namespace pipec::rt {

void Stopper::request() noexcept {
  isRequested_ = true;
  ++requestsUnderWay_;
  if (Word* failure = failure_) std::atomic_ref<Word>(*failure).store(kInterrupted);
  --requestsUnderWay_;
}

Stopper::Relay::Relay(Stopper& stopper, Word& failure) noexcept : stopper_(stopper) {
  stopper.failure_ = &failure;
  if (stopper.isRequested()) stopper.request();
}

Stopper::Relay::~Relay() {
  stopper_.failure_ = nullptr;
  while (stopper_.requestsUnderWay_ > 0) std::this_thread::yield();
}

}  // namespace pipec::rt
