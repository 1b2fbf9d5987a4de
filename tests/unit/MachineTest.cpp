#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <sstream>

#include "runtime/api/Call.h"
#include "runtime/machine/DryDevice.h"
#include "runtime/plan/PlanText.h"
#include "runtime/values/Error.h"

namespace pipec::rt {
namespace {

template <typename Item>
Item* at(Address address) {
  return reinterpret_cast<Item*>(address);
}

/// Counts what it is asked for, and runs one C++ function in place of any kernel.
class FakeDevice final : public DryDevice {
 public:
  FakeDevice() : DryDevice(false, nullptr) {}

  std::string_view kind() const override { return "gpu"; }

  Address allocate(size_t bytes) override {
    if (bytes > room) return 0;
    ++allocations;
    room -= bytes;
    std::vector<std::byte> block(bytes, std::byte{0xcd});
    auto address = reinterpret_cast<Address>(block.data());
    return blocks.emplace(address, std::move(block)).first->first;
  }

  void release(Address block, size_t bytes) noexcept override {
    room += bytes;
    blocks.erase(block);
  }

  void zero(Address to, size_t bytes) override {
    ++memsets;
    std::memset(at<void>(to), 0, bytes);
  }

  void copy(const ColumnCopy& copy) override {
    const auto& [to, toStride, from, itemBytes, rows, toRowStride, fromRowStride] = copy;
    ++copies;
    for (int64_t i = 0; i < from.count; ++i) {
      std::memcpy(at<void>(to + i * itemBytes), at<void>(from.address + i * from.stride), itemBytes);
    }
  }

  void upload(Address to, std::span<const std::byte> from) override { std::ranges::copy(from, at<std::byte>(to)); }
  void download(std::span<std::byte> to, Address from) override {
    std::copy_n(at<std::byte>(from), to.size(), to.data());
  }

  int64_t residency(uint32_t) override { return 7; }
  void launch(uint32_t, Grid, std::span<const Word> words) override { kernel(at<Word>(words[0]), words.subspan(1)); }

  std::function<void(Word* frame, std::span<const Word> arguments)> kernel = [](Word*, std::span<const Word>) {};
  std::map<Address, std::vector<std::byte>> blocks;
  size_t room = 1 << 30;
  int allocations = 0;
  int memsets = 0;
  int copies = 0;
};

struct RunResult {
  std::vector<DeviceValue> outputs;
  Stats stats;
};

class MachineTest : public testing::Test {
 protected:
  void load(const std::string& lines, uint32_t format = kPlanFormat) {
    call.reset();
    std::istringstream text(R"(uses registers 4 buffers 4 slots 7
                               site e0 "a.pipe" 2 5 3 "x = y/z" "{} over {} {}" i32 f32
                               kernel k0 "k" threads 1 shared 0 arguments 1
                               )" +
                            lines + "\nend");
    std::string file = "// pipe-plan " + std::to_string(format) + '\n';
    for (std::string line; std::getline(text >> std::ws, line);) file += "// " + line + '\n';
    plan = extractPlan(file);
    call.emplace(std::make_shared<Program>(plan, Loaded{"gpu"}), fake, fake);
  }

  RunResult run(const std::optional<DeviceValue>& input = std::nullopt) {
    if (input) call->bindings().setValue(0, *input);
    call->start();
    call->finish();
    RunResult result{.stats = call->machine().stats()};
    for (uint32_t i = 0; i < plan.outputs.size(); ++i) result.outputs.push_back(call->takeValue(i));
    return result;
  }

  int64_t firstWord() { return static_cast<int64_t>(std::get<Word>(run().outputs[0][0])); }

  int64_t evaluate(const std::string& expression) {
    load("output o0 \"x\" \"i64\"\nr0 = " + expression + "\ndeliver o0 r0");
    return firstWord();
  }

  Error failure() {
    try {
      run();
    } catch (const Error& error) {
      return error;
    }
    return {Error::Kind::Call, "the run succeeded"};
  }

  void TearDown() override {
    call.reset();
    EXPECT_TRUE(device.blocks.empty());
  }

  std::shared_ptr<FakeDevice> fake = std::make_shared<FakeDevice>();
  FakeDevice& device = *fake;
  Plan plan;
  std::optional<Call> call;
};

TEST_F(MachineTest, DivisionRoundsDownAndNeverTraps) {
  EXPECT_EQ(evaluate("div -7 2"), -4);
  EXPECT_EQ(evaluate("mod 7 -2"), -1);
  EXPECT_EQ(evaluate("mod 7 0"), 0);
  EXPECT_EQ(evaluate("div -9223372036854775808 -1"), INT64_MIN);
  EXPECT_EQ(evaluate("mod -9223372036854775808 -1"), 0);
  EXPECT_EQ(evaluate("udiv -1 2"), INT64_MAX);
}

TEST_F(MachineTest, ReadsWithNoLaunchBetweenShareOneWait) {
  load(R"(output o0 "x" "i64"
          do
          launch k0 blocks 1 with 0
          launch k0 blocks 0 with 0
          r0 = read s5
          r1 = read s6
          r0 = lt r0 3
          while r0
          deliver o0 s5)");
  device.kernel = [](Word* frame, auto) { ++frame[5]; };
  RunResult result = run();
  EXPECT_EQ(std::get<Word>(result.outputs[0][0]), 3U);
  EXPECT_EQ(result.stats.launches, 3);
  EXPECT_EQ(result.stats.hostSyncs, 3);
}

TEST_F(MachineTest, AWarmRunAllocatesNothingAndClearsOnce) {
  load(R"(b0 = alloc 3 8 zeroed
          b1 = alloc 500 8 zeroed
          b2 = alloc 9000 4
          launch k0 blocks 1 with b0.address
          launch k0 blocks 1 with b1.address)");
  device.kernel = [](Word*, auto arguments) { EXPECT_EQ(at<Word>(arguments[0])[2]++, 0U); };
  run();
  run();
  device.allocations = device.memsets = 0;
  run();
  EXPECT_EQ(device.allocations, 0);
  EXPECT_EQ(device.memsets, 1);
}

TEST_F(MachineTest, TheFrameLastsFromRunToRun) {
  load("output o0 \"x\" \"i64\"\nlaunch k0 blocks 1 with 0\ndeliver o0 s5");
  device.kernel = [](Word* frame, auto) { ++frame[5]; };
  device.memsets = 0;
  EXPECT_EQ(firstWord() + firstWord(), 1 + 2);
  EXPECT_EQ(device.memsets, 0);
}

TEST_F(MachineTest, BodiesNestMoreDeeplyThanAStackWouldAllow) {
  constexpr int kDepth = 200'000;
  std::string lines = "output o0 \"x\" \"i64\"\n";
  for (int i = 0; i < kDepth; ++i) lines += "if 0\nr0 = move 0\nelse\nr0 = add r0 1\n";
  for (int i = 0; i < kDepth; ++i) lines += "end if\n";
  load(lines + "deliver o0 r0");
  EXPECT_EQ(firstWord(), kDepth);
}

TEST_F(MachineTest, JumpsOfFormat1MayCrossEachOther) {
  // Each stretch appends its digit to r0, and r1 counts the times that 2 has run.
  load(R"(output o0 "x" "i64"
          jump L2 unless 0
          label L1
          r0 = mul r0 10
          r0 = add r0 1
          label L2
          r0 = mul r0 10
          r0 = add r0 2
          r1 = add r1 1
          r2 = sub r1 3
          jump L4 unless r2
          r2 = sub r1 1
          jump L1 unless r2
          r0 = mul r0 10
          r0 = add r0 3
          jump L2 unless 0
          r0 = move 0
          label L4
          deliver o0 r0)",
       1);
  EXPECT_EQ(firstWord(), 21232);
}

TEST_F(MachineTest, ARunThatStopsHalfwayLeavesNothingInTheFrame) {
  load("output o0 \"x\" \"i64\"\nlaunch k0 blocks 1 with 0\ndeliver o0 s5");
  device.kernel = [](Word* frame, auto) {
    ++frame[5];
    throw Error(Error::Kind::Device, "stopped");
  };
  EXPECT_STREQ(failure().what(), "stopped");
  device.kernel = [](Word* frame, auto) { ++frame[5]; };
  EXPECT_EQ(firstWord(), 1);
}

TEST_F(MachineTest, PeakStorageLeavesOutOutputs) {
  load(R"(output o0 "x" "[u8]"
          b0 = alloc 300 1
          b1 = alloc 5000 1
          b2 = alloc 200 1
          free b0
          free b2
          b2 = alloc 400 1
          deliver o0 1 b1)");
  EXPECT_EQ(run().stats.tempBytes, 500 + plan.slots * sizeof(Word));
}

TEST_F(MachineTest, BuffersWithNoItemsAreReadable) {
  load(R"(input "xs" "[i8]" r0 b0 supplied r1
          b1 = alloc -4 8
          launch k0 blocks 1 with b0.address
          launch k0 blocks 1 with b1.address
          launch k0 blocks 1 with b2.address)");
  device.kernel = [](Word*, auto arguments) { EXPECT_EQ(at<Word>(arguments[0])[1], 0U); };
  EXPECT_EQ(run().stats.launches, 3);
}

TEST_F(MachineTest, DetachCopiesOnlyInputsAndSharedColumns) {
  load(R"(input "xs" "[i64]" r0 b0
          output o0 "before" "[i64]"
          output o1 "after" "[i64]"
          detach b0
          detach b0
          deliver o0 r0 b0
          detach b0
          launch k0 blocks 1 with b0.address
          deliver o1 r0 b0)");
  device.kernel = [](Word*, auto arguments) { at<Word>(arguments[0])[1] = 9; };
  const Word items[] = {1, 2, 3, 4};
  RunResult result = run(DeviceValue{Word{2}, DeviceColumn{{reinterpret_cast<Address>(items), 2, 16}}});
  auto second = [&](size_t output) {
    return std::get<HostColumn>(download(device, plan.outputs[output].type, result.outputs[output])[1])
        .at(1, Scalar::I64);
  };
  EXPECT_EQ(second(0), 3U);
  EXPECT_EQ(second(1), 9U);
  EXPECT_EQ(device.copies, 2);
}

TEST_F(MachineTest, AKernelsFailureComesBeforeALaterRequire) {
  load("launch k0 blocks 1 with 0\nrequire 0 else e0 7 0");
  EXPECT_STREQ(failure().what(), "a.pipe:2:5: error: 7 over 0.0 {}\n  x = y/z\n      ^~~");
  device.kernel = [](Word* frame, auto) {
    std::ranges::copy(std::array{Word{1}, ~Word{0}, encodeFloat(Scalar::F32, 2.5)}, frame);
  };
  EXPECT_STREQ(failure().what(), "a.pipe:2:5: error: -1 over 2.5 {}\n  x = y/z\n      ^~~");
}

TEST_F(MachineTest, GivesUpIdleMemoryBeforeRunningOut) {
  load("b0 = alloc 3000 1\nb0 = alloc 4000 1");
  device.room = 1000;
  EXPECT_EQ(failure().kind(), Error::Kind::Memory);
  device.room = 5000;
  EXPECT_NO_THROW(run());
}

TEST_F(MachineTest, ASizeThatOverflowsIsOutOfMemory) {
  load("b0 = alloc 2305843009213693953 8");
  EXPECT_EQ(failure().kind(), Error::Kind::Memory);
}

}  // namespace
}  // namespace pipec::rt
