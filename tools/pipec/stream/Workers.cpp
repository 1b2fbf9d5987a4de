#include "tools/pipec/stream/Workers.h"

#include <system_error>

namespace pipec::stream {

Workers::Workers(size_t threads) {
  try {
    for (size_t thread = 0; thread < threads; ++thread) {
      threads_.emplace_back([this, thread](const std::stop_token& stop) { serve(stop, thread); });
    }
  } catch (const std::system_error&) {
    // The threads that did start share all the work.
  }
}

void Workers::enqueue(std::function<void(size_t)> task) {
  if (threads_.empty()) return task(0);
  {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  given_.notify_one();
}

void Workers::serve(const std::stop_token& stop, size_t thread) {
  while (true) {
    std::unique_lock lock(mutex_);
    given_.wait(lock, stop, [&] { return !tasks_.empty(); });
    if (stop.stop_requested()) return;
    const std::function<void(size_t)> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task(thread);
  }
}

}  // namespace pipec::stream
