#include "runtime/host/ThreadPool.h"

#include <chrono>
#include <thread>

#include "runtime/host/Forks.h"
#include "runtime/host/Resources.h"

namespace pipec::host {
namespace {

/// Kernels keep their tiles on the stack. Only the pages that they touch cost memory.
constexpr size_t kStackBytes = size_t{64} << 20;

/// Launches tend to follow each other more quickly than a sleeping thread wakes.
constexpr std::chrono::microseconds kPollBeforeSleeping{50};

template <typename Condition>
std::unique_lock<std::mutex> lockWhen(std::mutex& mutex, std::condition_variable& changed, Condition holds) {
  auto deadline = std::chrono::steady_clock::now() + kPollBeforeSleeping;
  while (!holds() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  std::unique_lock lock(mutex);
  changed.wait(lock, holds);
  return lock;
}

}  // namespace

struct ThreadPool::Job {
  const Task& task;
  int64_t count;
  std::atomic<int64_t> next = 0;

  void drain() noexcept {
    for (int64_t index = next++; index < count; index = next++) task(index);
  }
};

ThreadPool::ThreadPool(unsigned threads) {
  // `std::thread` cannot choose the size of its stack.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  auto start = [](void* pool) -> void* {
    static_cast<ThreadPool*>(pool)->serve();
    return nullptr;
  };
  workers_.reserve(threads);
  for (pthread_t worker; this->threads() < threads && pthread_create(&worker, &attributes, start, this) == 0;) {
    workers_.push_back(worker);
  }
  pthread_attr_destroy(&attributes);
}

ThreadPool::~ThreadPool() {
  {
    std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  post(nullptr);
  for (pthread_t worker : workers_) pthread_join(worker, nullptr);
}

ThreadPool& ThreadPool::shared() {
  static rt::ProcessMutex starting;
  // Never destroyed: a forked child has none of the threads, and would wait for them for ever.
  static ThreadPool* pool = nullptr;
  static uint32_t startedIn = 0;
  const std::lock_guard lock(starting);
  if (startedIn != rt::processGeneration()) {
    pool = new ThreadPool(usableThreads());
    startedIn = rt::processGeneration();
  }
  return *pool;
}

void ThreadPool::forEach(int64_t count, const Task& task) {
  Job job{task, count};
  if (count <= 1 || workers_.empty()) return job.drain();

  std::lock_guard turn(oneCaller_);
  post(&job);
  job.drain();
  // Workers that have not woken yet are not waited for: they will find no job.
  std::unique_lock lock = lockWhen(mutex_, left_, [&] { return busyWorkers_ == 0; });
  job_ = nullptr;
}

void ThreadPool::post(Job* job) {
  {
    std::lock_guard lock(mutex_);
    job_ = job;
    ++jobsPosted_;
  }
  posted_.notify_all();
}

void ThreadPool::serve() {
  for (uint64_t jobsSeen = 0;;) {
    std::unique_lock lock = lockWhen(mutex_, posted_, [&] { return jobsPosted_ != jobsSeen || hasErrands_; });
    if (stopping_) return;
    if (jobsPosted_ == jobsSeen) {
      lock.unlock();
      runErrand();
      continue;
    }
    jobsSeen = jobsPosted_;
    Job* job = job_;
    if (!job) continue;

    ++busyWorkers_;
    lock.unlock();
    job->drain();
    lock.lock();
    if (--busyWorkers_ == 0) left_.notify_one();
  }
}

void ThreadPool::enqueue(std::packaged_task<void()> errand) {
  const std::lock_guard lock(mutex_);
  errands_.push_back(std::move(errand));
  hasErrands_ = true;
  posted_.notify_one();
}

bool ThreadPool::runErrand() {
  std::unique_lock lock(mutex_);
  if (errands_.empty()) return false;
  std::packaged_task<void()> errand = std::move(errands_.front());
  errands_.pop_front();
  hasErrands_ = !errands_.empty();
  lock.unlock();
  errand();
  return true;
}

Errand::Errand(std::function<void()> work, ThreadPool& pool) : pool_(pool) {
  std::packaged_task<void()> task(std::move(work));
  done_ = task.get_future();
  pool.enqueue(std::move(task));
}

void Errand::finish() {
  wait();
  done_.get();
}

void Errand::wait() {
  while (done_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    if (!pool_.runErrand()) done_.wait();
  }
}

}  // namespace pipec::host
