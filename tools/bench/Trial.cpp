#include "tools/bench/Trial.h"

#include <algorithm>
#include <stdexcept>

namespace pipec::bench {
namespace {

// The first run loads code, and it takes two more for Pipe's pool to hold every block that a run needs.
constexpr int kWarmUpRuns = 5;

class Event {
 public:
  Event() { check(cudaEventCreate(&event_)); }
  Event(const Event&) = delete;
  ~Event() { cudaEventDestroy(event_); }

  void record(cudaStream_t stream) { check(cudaEventRecord(event_, stream)); }

  float millisecondsSince(const Event& earlier) const {
    check(cudaEventSynchronize(event_));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, earlier.event_, event_));
    return milliseconds;
  }

 private:
  cudaEvent_t event_ = nullptr;
};

}  // namespace

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

char* CachingAllocator::allocate(size_t bytes) {
  rt::Block block = pool_->take(bytes);
  return lent_.emplace(reinterpret_cast<char*>(*block), block).first->first;
}

double Trial::time(const std::function<void()>& enqueue, const std::function<void()>& settle) const {
  Event start;
  Event stop;
  std::vector<float> times;
  for (int run = -kWarmUpRuns; run < runs_; ++run) {
    start.record(stream());
    enqueue();
    stop.record(stream());
    settle();
    float milliseconds = stop.millisecondsSince(start);
    check(cudaGetLastError());
    if (run >= 0) times.push_back(milliseconds);
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void Trial::timeCub(const std::function<cudaError_t(void*, size_t&)>& call) {
  size_t bytes = 0;
  check(call(nullptr, bytes));
  rt::Block temp = rt::allocateBlock(gpu_, bytes);
  timePeer([&] { check(call(reinterpret_cast<void*>(*temp), bytes)); });
}

double Trial::bytes() const {
  int64_t total = 0;
  for (const auto& [name, input] : inputs) total += input.count * input.stride;
  for (const Answer& answer : answers) total += answer.array ? answer.array->count * answer.array->stride : 0;
  return static_cast<double>(total);
}

}  // namespace pipec::bench
