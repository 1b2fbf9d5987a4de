#include "compiler/driver/load/LargeStack.h"

#include <pthread.h>

#include <algorithm>
#include <future>

#include "runtime/host/Resources.h"

namespace pipec {
namespace {

/// Only the pages that are touched take memory.
constexpr size_t kStackBytes = size_t{512} << 20;
/// Where address space is limited, a stack takes at most this part of it.
constexpr size_t kShareDivisor = 8;

}  // namespace

void onLargeStack(const std::function<void()>& work, const std::function<void()>& meanwhile) {
  std::packaged_task<void()> task(work);
  const auto enter = [](void* pending) -> void* {
    (*static_cast<decltype(task)*>(pending))();
    return nullptr;
  };
  // `std::thread` cannot choose the size of its stack.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::min(kStackBytes, host::addressSpace() / kShareDivisor));
  pthread_t thread;
  const bool started = pthread_create(&thread, &attributes, enter, &task) == 0;
  pthread_attr_destroy(&attributes);
  meanwhile();
  if (started) {
    pthread_join(thread, nullptr);
  } else {
    task();
  }
  task.get_future().get();
}

}  // namespace pipec
