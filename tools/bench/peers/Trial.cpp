#include "tools/bench/peers/Trial.h"

#include <algorithm>
#include <stdexcept>

namespace pipec::bench {
namespace {

// The first run loads code, and it takes two more for Pipe's pool to hold every block that a run needs.
constexpr int kWarmUpRuns = 4;
// Long runs vary least, so timing stops early once it has taken this long.
constexpr double kEnoughMs = 40;
constexpr int kFewestRuns = 5;
// Pipe's kernels may read this much of any input.
constexpr size_t kLeastBlockBytes = 32;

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

double medianTime(cudaStream_t stream, int runs, const std::function<void()>& enqueue,
                  const std::function<void()>& settle) {
  Event start;
  Event stop;
  std::vector<float> times;
  double totalMs = 0;
  for (int run = -kWarmUpRuns; run < runs && (run < kFewestRuns || totalMs < kEnoughMs); ++run) {
    start.record(stream);
    enqueue();
    stop.record(stream);
    settle();
    const float milliseconds = stop.millisecondsSince(start);
    check(cudaGetLastError());
    if (run >= 0) totalMs += times.emplace_back(milliseconds);
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

Trial::Trial(const Setup& setup) : Setup(setup) {}

Trial::~Trial() {
  for (void* block : blocks_) cudaFree(block);
}

void* Trial::allocateBytes(size_t bytes) {
  check(cudaMalloc(&blocks_.emplace_back(), std::max(bytes, kLeastBlockBytes)));
  return blocks_.back();
}

void Trial::copy(void* to, const void* from, size_t bytes) const {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
  check(cudaStreamSynchronize(stream));
}

void* Trial::borrow(size_t bytes) {
  if (auto block = idle_.extract(bytes)) return block.mapped();
  peerTempBytes += bytes;
  return allocateBytes(bytes);
}

void Trial::giveBack(void* block, size_t bytes) { idle_.emplace(bytes, block); }

void Trial::timePeer(const std::function<void()>& enqueue) {
  peerMs = medianTime(stream, runs, enqueue, [] {});
}

void Trial::timeCub(const std::function<cudaError_t(void*, size_t&)>& call) {
  check(call(nullptr, peerTempBytes));
  void* temp = allocateBytes(peerTempBytes);
  timePeer([&] { check(call(temp, peerTempBytes)); });
}

void Trial::timeFused(const std::function<void()>& enqueue) {
  fusedMs = medianTime(stream, runs, enqueue, [] {});
}

int64_t Trial::inputBytes() const {
  int64_t total = 0;
  for (const auto& [name, input] : inputs) total += input.count * input.itemBytes;
  return total;
}

int64_t Trial::leastBytes() const {
  int64_t total = inputBytes();
  for (const Answer& answer : answers) total += answer.data.count * answer.data.itemBytes;
  return total;
}

}  // namespace pipec::bench
