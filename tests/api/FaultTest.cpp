// Each driver call, and each allocation on the device or the host, fails in turn. The result must be right or a clear
// error, the same handles must then work, and nothing may leak.
#include <array>
#include <cstring>
#include <utility>

#include "tests/api/Harness.h"

namespace pipec::test {
namespace {

/// Returns the status of a step that fails.
#define TRY(step) \
  if (const pipec_status status = (step)) return status

/// With `xs` as 30, 10, 20, 0, both give `ys` as 10, 40.
constexpr const char* kNeverWaits = R"(
input xs: [i32]
input rows: [[i32]]
output ys = range(2) |> map(i => xs[rows[0][i]]) |> reverse |> scan(+)
output n = len(rows))";
constexpr const char* kSortsAndWaits = R"(
input xs: [i32]
input rows: [[i32]]
var kept = sort(xs)
while len(kept) > 2 { kept = filter(kept, x => x % 20 == 10) }
len(kept)
output ys = range(sum(kept) // 20) |> map(i => kept[rows[0][i]]) |> scan(+)
output n = len(rows))";

enum class Fault : uint8_t { DriverCall, DeviceMemory, HostMemory, Allocator };

class FaultTest : public Harness {
 public:
  using Job = pipec_status (FaultTest::*)();

  void SetUp() override {
    if (!mock()) GTEST_SKIP() << "needs the mock";
    Harness::SetUp();
  }

  /// Gives how many faults there were to try.
  int failEach(Fault fault, Job job) {
    // What is made once, such as threads and the room for a message, is not a leak.
    EXPECT_OK((this->*job)());
    pipec_load_file(std::string(1000, 'x').c_str(), 0, &other_);
    for (int nth = 1; !HasFailure(); ++nth) {
      if (!survives(fault, nth, job)) return nth - 1;
    }
    return 0;
  }

  pipec_status copiesAndReads() {
    TRY(open());
    TRY(pipec_set_input(call, in("xs"), spread_.data(), 4, 8, PIPEC_HOST_MEMORY));
    TRY(pipec_set_printer(call, [](void*, pipec_call*, int32_t) {}, nullptr));
    TRY(run());
    return pipec_read(call, out("ys"), ys_.data(), 2);
  }

  pipec_status takes() {
    TRY(open());
    TRY(run());
    pipec_buffer* buffer = nullptr;
    TRY(pipec_take(call, out("ys"), &buffer));
    std::memcpy(ys_.data(), pipec_buffer_data(buffer), ys_.size_bytes());
    pipec_buffer_release(buffer, PIPEC_ANY_STREAM);
    return PIPEC_OK;
  }

  pipec_status usesOwnBlock() {
    TRY(open());
    TRY(setOutputs());
    size_t bytes = 0;
    TRY(pipec_temp_bytes(call, &bytes));
    TRY(pipec_set_temp(call, arena_.data(), bytes));
    return run();
  }

  pipec_status usesAllocator() {
    TRY(open());
    TRY(setOutputs());
    used_ = 0;
    TRY(pipec_set_allocator(
        call, lend, [](void* self, void*, size_t, void*) { --static_cast<FaultTest*>(self)->lent_; }, this));
    return run();
  }

  pipec_status capturesAndReplays() {
    TRY(open());
    TRY(setOutputs());
    const size_t earlier = mock()->graph.size();
    mock()->capturing = stream;
    const pipec_status started = pipec_start(call);
    mock()->capturing = nullptr;
    TRY(started);
    for (const auto& node : std::span(mock()->graph).subspan(earlier)) node();
    return pipec_finish(call);
  }

  /// Enough for the copy to go through pinned buffers, on two threads.
  pipec_status stages() {
    TRY(open());
    TRY(pipec_set_input(call, in("xs"), large_.data(), std::ssize(large_), 4, PIPEC_HOST_MEMORY));
    TRY(run());
    return pipec_read(call, out("ys"), ys_.data(), 2);
  }

  void enlarge() {
    large_ = copyOf(xs_);
    large_.resize(size_t{4} << 20);
  }

  void loadFor(const char* script, const std::string& device) {
    load(script, device);
    onGpu_ = device == "gpu";
    close();
    // A real kernel cannot throw.
    if (!onGpu_) return;
    mock()->kernel = [kernel = mock()->kernel](const std::string& name, int64_t blocks, std::span<const Word> words) {
      const int left = std::exchange(allocationsUntilFailure(), 0);
      kernel(name, blocks, words);
      allocationsUntilFailure() = left;
    };
  }

 private:
  int& countdownOf(Fault fault) {
    switch (fault) {
      case Fault::DriverCall: return mock()->callsUntilFailure;
      case Fault::DeviceMemory: return mock()->allocationsUntilFailure;
      case Fault::HostMemory: return allocationsUntilFailure();
      case Fault::Allocator: break;
    }
    return lendingsUntilFailure_;
  }

  /// False if the job has fewer than `nth` things to fail.
  bool survives(Fault fault, int nth, Job job) {
    close();
    SCOPED_TRACE(testing::Message() << "failure " << nth << " of kind " << static_cast<int>(fault));
    const LeakWatch watch;
    std::ranges::fill(ys_, 0);
    countdownOf(fault) = nth;
    const pipec_status status = (this->*job)();
    const bool hasFailed = std::exchange(countdownOf(fault), 0) == 0;
    if (status != PIPEC_OK) {
      EXPECT_TRUE(fault == Fault::DriverCall ? fails(status, PIPEC_ERROR_DEVICE, "the mock says no")
                                             : fails(status, PIPEC_ERROR_MEMORY, "out of memory"));
      std::ranges::fill(ys_, 0);
      EXPECT_OK((this->*job)());
    }
    EXPECT_EQ(copyOf(ys_), (Ints{10, 40}));
    close();
    EXPECT_EQ(LeakWatch::liveBlocks(), 0U);
    EXPECT_TRUE(mock()->blocks.empty() && mock()->handles == 0 && lent_ == 0);
    return hasFailed;
  }

  pipec_status open() {
    if (!program) TRY(pipec_load_memory(file.data(), file.size(), 0, &program));
    if (!call) TRY(pipec_call_create(program, onGpu_ ? stream : nullptr, &call));
    TRY(pipec_set_input(call, in("xs"), xs_.data(), 4, 4, 0));
    TRY(pipec_set_input(call, in("rows"), rows_.data(), 2, 4, 0));
    return pipec_set_input(call, in("rows:offsets"), offsets_.data(), 2, 8, 0);
  }

  pipec_status setOutputs() {
    TRY(pipec_set_output(call, out("n"), count_.data(), 1, 8, 0));
    return pipec_set_output(call, out("ys"), ys_.data(), 2, 4, 0);
  }

  /// The CPU's and the simulator's programs stay, because making one takes the compiler.
  void close() { onGpu_ ? unload() : pipec_call_destroy(std::exchange(call, nullptr)); }

  static void* lend(void* user, size_t bytes, void*) {
    FaultTest& self = *static_cast<FaultTest*>(user);
    if (self.lendingsUntilFailure_ > 0 && --self.lendingsUntilFailure_ == 0) return nullptr;
    ++self.lent_;
    return &self.arena_[std::exchange(self.used_, self.used_ + ((bytes + 15) / 16 * 16))];
  }

  bool onGpu_ = false;
  pipec_program* other_ = nullptr;
  std::array<int32_t, 8> spread_{30, -1, 10, -1, 20, -1, 0, -1};
  Ints large_;
  std::span<int32_t> xs_ = onDevice(Ints{30, 10, 20, 0});
  std::span<int32_t> rows_ = onDevice(Ints{0, 1});
  std::span<int64_t> offsets_ = onDevice(Longs{0, 2});
  std::span<int32_t> ys_ = onDevice(Ints(2));
  std::span<int64_t> count_ = onDevice(Longs(1));
  std::span<uint8_t> arena_ = onDevice(std::vector<uint8_t>(1 << 20));
  size_t used_ = 0;
  int lent_ = 0;
  int lendingsUntilFailure_ = 0;
};

constexpr Fault kOnGpu[] = {Fault::DriverCall, Fault::DeviceMemory, Fault::HostMemory};

TEST_F(FaultTest, AGpuRunThatSortsAndWaits) {
  loadFor(kSortsAndWaits, "gpu");
  for (const Fault fault : kOnGpu) EXPECT_GT(failEach(fault, &FaultTest::copiesAndReads), 5);
  EXPECT_GT(failEach(Fault::Allocator, &FaultTest::usesAllocator), 3);
}

TEST_F(FaultTest, AGpuRunInEachKindOfMemory) {
  loadFor(kNeverWaits, "gpu");
  for (const Job job :
       {&FaultTest::takes, &FaultTest::usesOwnBlock, &FaultTest::usesAllocator, &FaultTest::capturesAndReplays}) {
    for (const Fault fault : kOnGpu) EXPECT_GT(failEach(fault, job), 0);
  }
}

TEST_F(FaultTest, AStagedCopy) {
  loadFor(kNeverWaits, "gpu");
  enlarge();
  for (const Fault fault : kOnGpu) EXPECT_GT(failEach(fault, &FaultTest::stages), 0);
}

TEST_F(FaultTest, OnTheCpu) {
  loadFor(kSortsAndWaits, "cpu");
  for (const Job job : {&FaultTest::copiesAndReads, &FaultTest::takes, &FaultTest::usesAllocator})
    EXPECT_GT(failEach(Fault::HostMemory, job), 20);
  EXPECT_GT(failEach(Fault::Allocator, &FaultTest::usesAllocator), 3);
}

TEST_F(FaultTest, OnTheSimulator) {
  loadFor(kNeverWaits, "sim");
  EXPECT_GT(failEach(Fault::HostMemory, &FaultTest::copiesAndReads), 20);
}

}  // namespace
}  // namespace pipec::test
