// The threads that the host devices run on.
#pragma once

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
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

 private:
  struct Job;

  void serve();
  void post(Job* job);

  std::vector<pthread_t> workers_;
  std::mutex oneCaller_;

  // These change only under the mutex. The atomic ones are also polled without it.
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable left_;
  Job* job_ = nullptr;
  std::atomic<uint64_t> jobsPosted_ = 0;
  std::atomic<unsigned> busyWorkers_ = 0;
  bool stopping_ = false;
};

}  // namespace pipec::host
