// Scripts as programs of the C API, on the CPU, the simulator and a GPU. The GPU is the mock, which runs the CPU's
// kernels, unless PIPEC_TEST_REAL_GPU is set.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runtime/include/pipec/runtime.h"
#include "tests/api/Heap.h"
#include "tests/api/MockCuda.h"

#define ASSERT_OK(status) ASSERT_EQ((status), PIPEC_OK) << pipec_last_error()
#define EXPECT_OK(status) EXPECT_EQ((status), PIPEC_OK) << pipec_last_error()

namespace pipec::test {

/// Null on a real GPU.
MockCuda* mock();

testing::AssertionResult fails(pipec_status status, pipec_status expected, const std::string& partOfMessage);

using CallHandle = std::unique_ptr<pipec_call, void (*)(pipec_call*)>;

/// Ends by checking that nothing is left on the mock, and that none of its rules was broken.
class Harness : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// Sets `program` and `call`.
  void load(const std::string& script, const std::string& device = "gpu");
  void unload();
  CallHandle makeCall(void* stream = nullptr) const;
  /// Replaces `call` by one on `stream`.
  void useStream() { pipec_call_destroy(std::exchange(call, makeCall(stream).release())); }

  int32_t in(const char* path) const { return pipec_find_input(program, path); }
  int32_t out(const char* path) const { return pipec_find_output(program, path); }

  /// In memory that both the host and the device can use, aligned to 256 bytes.
  template <typename Item>
  std::span<Item> onDevice(const std::vector<Item>& items) {
    const std::span copy(static_cast<Item*>(allocate(items.size() * sizeof(Item))), items.size());
    std::ranges::copy(items, copy.begin());
    return copy;
  }

  template <typename Item>
  std::span<Item> setInput(const char* path, const std::vector<Item>& items, uint32_t flags = 0) {
    const std::span<Item> column = onDevice(items);
    EXPECT_OK(pipec_set_input(call, in(path), column.data(), std::ssize(column), sizeof(Item), flags));
    return column;
  }

  template <typename Item>
  std::span<Item> setOutput(const char* path, size_t capacity) {
    const std::span<Item> room = onDevice(std::vector<Item>(capacity));
    EXPECT_OK(pipec_set_output(call, out(path), room.data(), std::ssize(room), sizeof(Item), 0));
    return room;
  }

  template <typename Item>
  static std::vector<Item> read(pipec_call* from, int32_t leaf) {
    int64_t count = 0;
    EXPECT_OK(pipec_count(from, leaf, &count));
    std::vector<Item> items(count);
    EXPECT_OK(pipec_read(from, leaf, items.data(), count));
    return items;
  }

  template <typename Item>
  std::vector<Item> read(const char* path) const {
    return read<Item>(call, out(path));
  }

  pipec_status run() const {
    const pipec_status status = pipec_start(call);
    return status != PIPEC_OK ? status : pipec_finish(call);
  }

  void* allocate(size_t bytes);

  std::string file;  ///< What a GPU's program was loaded from.
  pipec_program* program = nullptr;
  pipec_call* call = nullptr;
  void* stream = this;  ///< To the mock, any address is a stream.

 private:
  std::vector<std::shared_ptr<void>> memory_;
};

inline constexpr const char* kLookUp =
    "input xs: [i32]\ninput at: [i32]\noutput ys = at |> map(i => xs[i]) |> scan(+) |> reverse\noutput top = max(xs)";

using Ints = std::vector<int32_t>;
using Longs = std::vector<int64_t>;

template <typename Item>
std::vector<Item> copyOf(std::span<Item> items) {
  return {items.begin(), items.end()};
}

/// From 0, `step` apart.
Ints counting(int32_t count, int32_t step = 1);

}  // namespace pipec::test
