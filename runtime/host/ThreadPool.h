// The threads that run kernels on the host, and that read and parse files.
#pragma once

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <vector>

namespace pipec::host {

class ThreadPool {
 public:
  using Task = std::function<void(int64_t index)>;

  /// `threads` includes the one that calls `forEach`. If the system refuses some, the pool does without.
  explicit ThreadPool(unsigned threads);
  ~ThreadPool();

  /// Has `usableThreads()` threads, started on first use in each process.
  static ThreadPool& shared();

  unsigned threads() const { return static_cast<unsigned>(workers_.size()) + 1; }

  /// Runs `task` on each index below `count`, and returns when all are done. Indices start in increasing order, so a
  /// task may wait for an earlier one. It must not throw, or use the pool.
  void forEach(int64_t count, const Task& task);

  /// Unlike an `Errand`, it is left to the workers, which start such work in the order that it is given. With no worker
  /// it runs at once. The pool's end drops what has not started.
  template <typename Work>
  auto submit(Work work) {
    std::packaged_task<decltype(work())()> task(std::move(work));
    auto result = task.get_future();
    workers_.empty() ? task() : enqueue(std::packaged_task<void()>([task = std::move(task)]() mutable { task(); }));
    return result;
  }

 private:
  friend class Errand;
  struct Job;

  void serve();
  void post(Job* job);
  void enqueue(std::packaged_task<void()> errand);
  /// False if none is waiting.
  bool runErrand();

  std::vector<pthread_t> workers_;
  std::mutex oneCaller_;

  // These change only under the mutex. The atomic ones are also polled without it.
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable left_;
  Job* job_ = nullptr;
  std::atomic<uint64_t> jobsPosted_ = 0;
  std::atomic<unsigned> busyWorkers_ = 0;
  std::deque<std::packaged_task<void()>> errands_;
  std::atomic<bool> hasErrands_ = false;
  bool stopping_ = false;
};

/// Work that a thread of the pool does when it is free, while the caller goes on. The work must not wait for other
/// work.
class Errand {
 public:
  explicit Errand(std::function<void()> work, ThreadPool& pool = ThreadPool::shared());
  Errand(const Errand&) = delete;
  ~Errand() { wait(); }

  /// Waits, and throws what the work threw.
  void finish();

 private:
  /// Meanwhile runs the errands that no thread has begun, which in a pool of one is all of them.
  void wait();

  ThreadPool& pool_;
  std::shared_future<void> done_;
};

}  // namespace pipec::host
