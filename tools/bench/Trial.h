// What a job is given, to set up its inputs, time its peer and state the answers that Pipe must give.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/Gpu.h"
#include "runtime/MemoryPool.h"
#include "runtime/Value.h"

namespace pipec::bench {

/// Throws unless the call succeeded.
void check(cudaError_t status);

/// Dense items on the GPU.
template <typename Item>
struct Array {
  Item* begin;
  int count;

  Item* end() const { return begin + count; }
  Array first(int items) const { return {begin, items}; }
  rt::Column column() const { return {reinterpret_cast<rt::Address>(begin), count, sizeof(Item)}; }
};

/// An output as the peer computed it: scalars, or else one array.
struct Answer {
  std::string output;
  std::vector<double> scalars;
  std::optional<rt::Column> array;
  double tolerance;  ///< Relative. Arrays with none must have the same bits.
};

/// Lets Thrust take its temporaries from a pool, so that a warm call allocates nothing.
class CachingAllocator {
 public:
  using value_type = char;

  explicit CachingAllocator(rt::Device& device) : pool_(std::make_shared<rt::MemoryPool>(device)) {}

  char* allocate(size_t bytes);
  void deallocate(char* block, size_t) { lent_.erase(block); }

 private:
  std::shared_ptr<rt::MemoryPool> pool_;
  std::map<char*, rt::Block> lent_;
};

class Trial {
 public:
  Trial(rt::Gpu& gpu, int items, int runs) : items(items), allocator(gpu), gpu_(gpu), runs_(runs) {}

  cudaStream_t stream() const { return static_cast<cudaStream_t>(gpu_.stream()); }

  /// Lives as long as the trial.
  template <typename Item>
  Array<Item> allocate(int count) {
    blocks_.push_back(rt::allocateBlock(gpu_, count * sizeof(Item)));
    return {reinterpret_cast<Item*>(*blocks_.back()), count};
  }

  template <typename Item>
  Item fetch(const Item* from) {
    Item item{};
    gpu_.download(std::as_writable_bytes(std::span(&item, 1)), reinterpret_cast<rt::Address>(from));
    return item;
  }

  /// The median time in milliseconds of the work that `enqueue` puts on the stream. `settle` follows each run, untimed.
  double time(const std::function<void()>& enqueue, const std::function<void()>& settle = [] {}) const;

  void timePeer(const std::function<void()>& enqueue) { peerMs = time(enqueue); }
  /// For a call in CUB's style, whose temporary storage is allocated outside the timing.
  void timeCub(const std::function<cudaError_t(void* temp, size_t& bytes)>& call);

  void expect(const std::string& output, std::vector<double> scalars, double tolerance = 0) {
    answers.push_back({output, std::move(scalars), std::nullopt, tolerance});
  }

  template <typename Item>
  void expect(const std::string& output, Array<Item> array, double tolerance = 0) {
    answers.push_back({output, {}, array.column(), tolerance});
  }

  /// The least traffic that the job allows: each input read once, and each array of the answer written once.
  double bytes() const;

  const int items;
  CachingAllocator allocator;
  std::map<std::string, rt::Column> inputs;
  std::vector<Answer> answers;
  double peerMs = 0;
  size_t peerTempBytes = 0;  ///< Shown if a job sets it.
  int identicalRuns = 1;     ///< How many runs of Pipe must give the same bits.

 private:
  rt::Gpu& gpu_;
  int runs_;
  std::vector<rt::Block> blocks_;
};

}  // namespace pipec::bench
