// Threads that start tasks in the order that they are given.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace pipec::stream {

/// At its end it finishes the tasks that have started, and drops the others.
class Workers {
 public:
  /// If the system refuses some threads it does without, and with none each task runs as it is given.
  explicit Workers(size_t threads);

  /// The task gets the number of its thread.
  template <typename Task>
  auto submit(Task task) {
    using Result = std::invoke_result_t<Task, size_t>;
    auto packaged = std::make_shared<std::packaged_task<Result(size_t)>>(std::move(task));
    std::future<Result> result = packaged->get_future();
    enqueue([packaged](size_t thread) { (*packaged)(thread); });
    return result;
  }

 private:
  void enqueue(std::function<void(size_t)> task);
  void serve(const std::stop_token& stop, size_t thread);

  std::mutex mutex_;
  std::condition_variable_any given_;
  std::deque<std::function<void(size_t)>> tasks_;
  std::vector<std::jthread> threads_;  ///< Last, so that they end first.
};

}  // namespace pipec::stream
