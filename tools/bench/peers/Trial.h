// What a peer is given, to set up a job's inputs, time itself and state the answers that Pipe must give.
// Nothing in this folder includes Pipe's runtime, because nvcc takes minutes to compile it again.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace pipec::bench {

/// Throws unless the call succeeded.
void check(cudaError_t status);

/// What a script's `Item` can stand for.
enum class Item : uint8_t { U8, U16, U32, U64, F32, F64, Record };

/// Dense items on the GPU.
template <typename T>
struct Array {
  T* begin;
  int count;

  T* end() const { return begin + count; }
  Array first(int items) const { return {begin, items}; }
};

/// An input or an output: an array on the GPU, or else one item on the host. Fields lie as in a C struct.
struct Data {
  template <typename T>
  explicit Data(Array<T> items)
      : array(reinterpret_cast<std::byte*>(items.begin)), count(items.count), itemBytes(sizeof(T)) {}

  template <typename T>
  explicit Data(const T& value) : itemBytes(sizeof(T)), item(bytesOf(&value), bytesOf(&value + 1)) {}

  std::byte* array = nullptr;
  int64_t count = 0;
  int64_t itemBytes;
  std::vector<std::byte> item;

 private:
  static const std::byte* bytesOf(const void* object) { return static_cast<const std::byte*>(object); }
};

/// An output as the peer computed it.
struct Answer {
  std::string output;
  Data data;
  double tolerance;  ///< Relative, and for floats only. With none, the bits must be the same.
  bool backwards = false;
};

struct Setup {
  Item item;
  int items;
  int parameter;    ///< The job's own, such as the width of its rows.
  bool misaligned;  ///< Whether each input starts one item into its block.
  int runs;
  cudaStream_t stream;
};

/// The median time in milliseconds of the work that `enqueue` puts on the stream. `settle` follows each run, untimed.
double medianTime(cudaStream_t stream, int runs, const std::function<void()>& enqueue,
                  const std::function<void()>& settle);

class Trial : public Setup {
 public:
  explicit Trial(const Setup& setup);
  Trial(const Trial&) = delete;
  ~Trial();

  /// Lives as long as the trial.
  template <typename T>
  Array<T> allocate(int count) {
    return {static_cast<T*>(allocateBytes(count * sizeof(T))), count};
  }

  /// Room for the script's input `name`.
  template <typename T>
  Array<T> allocateInput(const std::string& name, int count) {
    const Array<T> array{allocate<T>(count + misaligned).begin + misaligned, count};
    give(name, array);
    return array;
  }

  template <typename T>
  void give(const std::string& name, const T& value) {
    inputs.emplace(name, Data(value));
  }

  template <typename T>
  void expect(const std::string& output, const T& value, double tolerance = 0) {
    answers.push_back({output, Data(value), tolerance});
  }

  template <typename T>
  T fetch(const T* from) const {
    T value{};
    copy(&value, from, sizeof(T));
    return value;
  }

  /// In either direction, after all earlier work.
  void copy(void* to, const void* from, size_t bytes) const;

  /// Temporaries for Thrust, which are used again so that a warm call allocates nothing.
  void* borrow(size_t bytes);
  void giveBack(void* block, size_t bytes);

  void timePeer(const std::function<void()>& enqueue);
  /// For a call in CUB's style, whose temporary storage is allocated outside the timing.
  void timeCub(const std::function<cudaError_t(void* temp, size_t& bytes)>& call);
  /// For the peer's calls merged into one by hand. Its answers are stated too, so that they are checked.
  void timeFused(const std::function<void()>& enqueue);

  int64_t inputBytes() const;
  /// The least traffic that the job allows: each input read once, and each array of the answer written once.
  int64_t leastBytes() const;

  std::map<std::string, Data> inputs;
  std::vector<Answer> answers;
  std::string peer;  ///< Set where it is not the job's usual one.
  double peerMs = 0;
  double fusedMs = 0;
  size_t peerTempBytes = 0;
  int identicalRuns = 1;  ///< How many runs of Pipe must give the same bits.

 private:
  void* allocateBytes(size_t bytes);

  std::vector<void*> blocks_;
  std::multimap<size_t, void*> idle_;
};

}  // namespace pipec::bench
