// What a call promises, on every device.
#include <cstring>
#include <map>
#include <numeric>
#include <thread>
#include <utility>

#include "tests/api/Harness.h"

namespace pipec::test {
namespace {

class CallTest : public Harness, public testing::WithParamInterface<const char*> {
 protected:
  void load(const std::string& script) { Harness::load(script, GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(, CallTest, testing::Values("cpu", "sim", "gpu"), [](const auto& info) { return info.param; });

TEST_P(CallTest, DescribesItsLeaves) {
  load("input k: f32 = 1\ninput t: [{id: i16, tags: [str]}]\noutput k2 = (k, len(t))");
  std::string leaves;
  for (int32_t i = 0; const pipec_leaf_info* leaf = pipec_describe_leaf(program, i); ++i) {
    leaves += testing::PrintToString(std::tuple(std::string(leaf->path), leaf->role, leaf->type, leaf->parent));
  }
  EXPECT_EQ(leaves, R"x(("k", 0, 11, -1)("t:length", 1, 4, -1)("t.id", 2, 2, 1)("t.tags:offsets", 3, 4, 1))x"
                    R"x(("t.tags:offsets2", 3, 4, 3)("t.tags", 2, 5, 4)("k2.0", 0, 11, -1)("k2.1", 0, 4, -1))x");
  EXPECT_STREQ(pipec_describe(program)->device, GetParam());
  EXPECT_TRUE(pipec_describe_input(program, 0)->has_default);
  EXPECT_STREQ(pipec_describe_input(program, 1)->type, "[{id: i16, tags: [str]}]");
  EXPECT_EQ(pipec_describe_output(program, 0)->first_leaf, 6);
  EXPECT_EQ(pipec_describe_output(program, 1), nullptr);
  EXPECT_EQ(in("k2.0"), -1);
}

TEST_P(CallTest, TakesAnyStrideAndAlignment) {
  load("input xs: [i32]\ninput k: i8 = 1\noutput ys = xs * i32(k)\noutput total = sum(xs)");
  const std::span xs = onDevice(counting(3000));
  const auto expect = [&](const void* data, int64_t count, int64_t stride, uint32_t flags, const Ints& expected) {
    ASSERT_OK(pipec_set_input(call, in("xs"), data, count, stride, flags));
    ASSERT_OK(run());
    EXPECT_EQ(read<int32_t>("ys"), expected);
    EXPECT_EQ(read<int64_t>("total"), Longs{std::reduce(expected.begin(), expected.end())});
  };
  expect(xs.data(), 1000, 12, 0, counting(1000, 3));
  expect(&xs[1], 2999, 4, 0, copyOf(xs.subspan(1)));
  expect(&xs[9], 3, -8, 0, {9, 7, 5});
  expect(&xs[9], 2, 0, 0, {9, 9});
  expect(nullptr, 0, 4, 0, {});
  expect(counting(9).data(), 3, 16, PIPEC_HOST_MEMORY, {0, 4, 8});
  const std::span packed = onDevice<uint8_t>({9, 1, 0, 0, 0, 9, 2, 1, 0, 0});
  expect(&packed[1], 2, 5, 0, {1, 258});

  const int8_t k = -2;
  ASSERT_OK(pipec_set_scalar(call, in("k"), &k));
  ASSERT_OK(run());
  EXPECT_EQ(read<int32_t>("ys"), (Ints{-2, -516}));
}

TEST_P(CallTest, TakesAStrideForEachDimension) {
  load("input m: [[i32; w]; h]\noutput same: [[i32; w]; h] = m + 0");
  const std::span items = onDevice(counting(12));
  const auto expect = [&](const void* data, Longs shape, Longs strides, uint32_t flags, const Ints& expected) {
    ASSERT_OK(pipec_set_array(call, in("m"), data, 2, shape.data(), strides.empty() ? nullptr : strides.data(), flags));
    ASSERT_OK(run());
    EXPECT_EQ(read<int32_t>("same"), expected);
    EXPECT_EQ((Longs{read<int64_t>("same:length")[0], read<int64_t>("same:width")[0]}), shape);
  };
  expect(items.data(), {3, 4}, {}, 0, counting(12));
  expect(items.data(), {2, 3}, {4, 8}, 0, {0, 2, 4, 1, 3, 5});
  expect(&items[5], {2, 2}, {16, 4}, 0, {5, 6, 9, 10});
  expect(&items[8], {2, 2}, {-16, 0}, 0, {8, 8, 4, 4});
  expect(&items[11], {2, 2}, {-8, -4}, 0, {11, 10, 9, 8});
  expect(counting(6).data(), {3, 2}, {4, 12}, PIPEC_HOST_MEMORY, {0, 3, 1, 4, 2, 5});
  expect(nullptr, {5, 0}, {}, 0, {});

  const Longs huge{int64_t{1} << 40, int64_t{1} << 40, 1};
  EXPECT_TRUE(
      fails(pipec_set_array(call, in("m"), items.data(), 2, huge.data(), nullptr, 0), PIPEC_ERROR_CALL, "shape"));
  EXPECT_TRUE(fails(pipec_set_array(call, in("m"), items.data(), 3, huge.data(), nullptr, 0), PIPEC_ERROR_CALL,
                    "has 2 dimensions, not 3"));
}

TEST_P(CallTest, PacksAnArrayOfThreeDimensions) {
  load("input t: [[[i32; 2]; 3]; 4]\noutput all = t |> flatten |> flatten");
  const Longs shape{4, 3, 2}, strides{4, 16, 48};
  ASSERT_OK(pipec_set_array(call, in("t"), onDevice(counting(24)).data(), 3, shape.data(), strides.data(), 0));
  ASSERT_OK(run());
  Ints expected;
  for (int32_t i = 0; i < 24; ++i) expected.push_back(i / 6 + i / 2 % 3 * 4 + i % 2 * 12);
  EXPECT_EQ(read<int32_t>("all"), expected);
}

TEST_P(CallTest, HoldsAColumnToItsWidth) {
  load("input ps: [[i32; 3]]\ninput v: [i32; len(ps)]\noutput ys: [[i32; 3]] = ps * v\noutput plain = ps");
  setInput("ps", counting(7));
  setInput("v", Ints{2, 10});
  EXPECT_TRUE(fails(run(), PIPEC_ERROR_CALL, "input `ps` has items that do not fill its last row"));
  setInput("ps", counting(9));
  EXPECT_TRUE(fails(run(), PIPEC_ERROR_CALL, "input `v` has an array of length 2, but its type needs 3"));
  setInput("ps", counting(6));
  setOutput<int32_t>("ys", 5);
  EXPECT_TRUE(fails(pipec_start(call), PIPEC_ERROR_TOO_SMALL, "needs room for 6 items"));
  const std::span ys = setOutput<int32_t>("ys", 6);
  ASSERT_OK(run());
  EXPECT_EQ(copyOf(ys), (Ints{0, 2, 4, 30, 40, 50}));
  EXPECT_EQ(read<int64_t>("plain:offsets"), (Longs{0, 3, 6}));
}

TEST_P(CallTest, TakesRowsAsArrowHasThem) {
  load("input rows: [[i32]]\noutput sums = rows |> map(sum)\noutput same = rows\noutput flat = flatten(rows)");
  setInput("rows", counting(8));
  const auto expectSlice = [&] {
    ASSERT_OK(run());
    EXPECT_EQ(read<int64_t>("sums"), (Longs{5, 0, 15}));
    EXPECT_EQ(read<int64_t>("same:offsets"), (Longs{0, 2, 2, 5}));
    EXPECT_EQ(read<int32_t>("same"), (Ints{2, 3, 4, 5, 6}));
    EXPECT_EQ(read<int32_t>("flat"), (Ints{2, 3, 4, 5, 6}));
  };
  setInput("rows:offsets", Ints{2, 4, 4, 7}, PIPEC_OFFSETS_I32);
  expectSlice();
  setInput("rows:offsets", Longs{2, 4, 4, 7}, PIPEC_OFFSETS_TRUSTED);
  expectSlice();

  for (const Longs& offsets : {Longs{0, 5, 3, 8}, Longs{-1, 2}, Longs{0, 9}, Longs{0, INT64_MAX, INT64_MIN, 8}}) {
    setInput("rows:offsets", offsets);
    EXPECT_TRUE(fails(run(), PIPEC_ERROR_CALL, "input `rows` has malformed rows: offset "));
  }
  setInput("rows:offsets", Longs{2, 4, 4, 7}, PIPEC_HOST_MEMORY);
  expectSlice();

  setInput("rows:offsets", Longs{});
  ASSERT_OK(run());
  EXPECT_EQ(read<int64_t>("same:offsets"), Longs{0});
  EXPECT_EQ(read<int32_t>("same"), Ints{});
}

TEST_P(CallTest, LeavesOutputsInTheCallersMemory) {
  load("input xs: [i32]\noutput ys = xs * 2\noutput odd = xs |> filter(x => x % 2 == 1)\noutput top = i16(-max(xs))");
  setInput("xs", counting(1000));
  const std::span ys = setOutput<int32_t>("ys", 1000);
  const std::span odd = setOutput<int32_t>("odd", 1000);
  const std::span lengths = onDevice(Longs(2));
  const std::span top = setOutput<int16_t>("top", 2);
  ASSERT_OK(pipec_set_output(call, out("ys:length"), &lengths[0], 1, 0, 0));
  ASSERT_OK(pipec_set_output(call, out("odd:length"), &lengths[1], 1, 0, 0));
  ASSERT_OK(run());
  EXPECT_EQ(copyOf(ys), counting(1000, 2));
  EXPECT_EQ(copyOf(lengths), (Longs{1000, 500}));
  EXPECT_EQ(odd[499], 999);
  EXPECT_EQ(copyOf(top), (std::vector<int16_t>{-999, 0}));
  EXPECT_LT(pipec_stats(call)->temp_bytes, 4000) << "the kernels should write straight into both buffers";

  // As fields of an array of structs, one of them backwards and with only the room that it turns out to need.
  const std::span pairs = onDevice(Ints(2000, -1));
  ASSERT_OK(pipec_set_output(call, out("ys"), &pairs[0], 1000, 8, 0));
  ASSERT_OK(pipec_set_output(call, out("odd"), &pairs[999], 500, -8, 0));
  ASSERT_OK(run());
  EXPECT_EQ(copyOf(pairs.subspan(996, 6)), (Ints{996, 3, 998, 1, 1000, -1}));
  EXPECT_EQ(read<int32_t>("ys"), counting(1000, 2));
}

TEST_P(CallTest, SaysWhatABufferThatIsTooSmallNeeds) {
  load("input xs: [i32]\noutput ys = xs * 2\noutput odd = xs |> filter(x => x % 2 == 1)");
  setInput("xs", counting(100));
  const std::span room = onDevice(Ints(100, -1));
  ASSERT_OK(pipec_set_output(call, out("ys"), room.data(), 99, 4, 0));
  EXPECT_TRUE(fails(pipec_start(call), PIPEC_ERROR_TOO_SMALL, "output `ys` needs room for 100 items, but its buffer"));

  ASSERT_OK(pipec_set_output(call, out("ys"), nullptr, 0, 0, 0));
  ASSERT_OK(pipec_set_output(call, out("odd"), room.data(), 49, 4, 0));
  ASSERT_OK(pipec_start(call));
  EXPECT_TRUE(fails(pipec_finish(call), PIPEC_ERROR_TOO_SMALL, "output `odd` needs room for 50 items"));
  int64_t count = 0;
  ASSERT_OK(pipec_count(call, out("odd"), &count));
  EXPECT_EQ(count, 50);
  EXPECT_EQ(room[99], -1);
  EXPECT_TRUE(fails(pipec_read(call, out("ys"), room.data(), 5), PIPEC_ERROR_TOO_SMALL, "room for 100 items"));
}

TEST_P(CallTest, LoopsAndSharedColumnsReachTheRightBuffers) {
  load(R"(input xs: [i32]
          input n: i32
          var a = xs
          for i in range(n) { a = reverse(a) + 1 }
          output first = a
          let b = scan(xs, +)
          output second = b
          output third = b)");
  setInput("xs", counting(4));
  const std::span first = setOutput<int32_t>("first", 4);
  const std::span second = setOutput<int32_t>("second", 4);
  for (const int32_t n : {0, 1, 2, 3}) {
    ASSERT_OK(pipec_set_scalar(call, in("n"), &n));
    ASSERT_OK(run());
    EXPECT_EQ(copyOf(first), n % 2 ? (Ints{3 + n, 2 + n, 1 + n, n}) : (Ints{n, 1 + n, 2 + n, 3 + n}));
    EXPECT_EQ(copyOf(second), (Ints{0, 1, 3, 6}));
    EXPECT_EQ(read<int32_t>("third"), (Ints{0, 1, 3, 6}));
  }
}

TEST_P(CallTest, TakenColumnsAreTheCallersAlone) {
  load("input xs: [i32]\noutput same = xs\noutput ys = xs + 1\noutput again = ys");
  const std::span xs = setInput("xs", counting(5));
  ASSERT_OK(pipec_start(call));
  std::map<void*, pipec_buffer*> taken{{xs.data(), nullptr}};
  for (const char* name : {"same", "ys", "again"}) {
    pipec_buffer* buffer = nullptr;
    ASSERT_OK(pipec_take(call, out(name), &buffer));
    EXPECT_TRUE(taken.emplace(pipec_buffer_data(buffer), buffer).second);
  }
  pipec_buffer* ys = nullptr;
  EXPECT_TRUE(fails(pipec_take(call, out("ys"), &ys), PIPEC_ERROR_CALL, "has been taken"));
  EXPECT_TRUE(fails(pipec_take(call, out("ys:length"), &ys), PIPEC_ERROR_CALL, "is not a column"));
  for (const auto& [data, buffer] : taken) pipec_buffer_release(buffer, PIPEC_ANY_STREAM);

  ASSERT_OK(run());
  ASSERT_OK(pipec_take(call, out("ys"), &ys));
  xs[0] = 77;
  ASSERT_OK(run());
  load("input xs: [i32]\noutput same = xs");
  ASSERT_OK(pipec_set_input(call, in("xs"), pipec_buffer_data(ys), 5, 4, 0));
  ASSERT_OK(run());
  EXPECT_EQ(read<int32_t>("same"), (Ints{1, 2, 3, 4, 5}));
  pipec_buffer_release(ys, nullptr);
}

constexpr const char* kNeedsTemporaries = "input xs: [i32]\noutput ys = xs |> scan(+) |> reverse |> scan(max)";

TEST_P(CallTest, RunsInABlockOfTheSizeThatItAskedFor) {
  load(kNeedsTemporaries);
  size_t bytes = 0;
  ASSERT_OK(pipec_set_input(call, in("xs"), nullptr, 5000, 4, 0));
  ASSERT_OK(pipec_temp_bytes(call, &bytes));
  EXPECT_GT(bytes, 20'000U);
  EXPECT_LT(bytes, 30'000U);

  setInput("xs", Ints(5000, 1));
  const std::span block = onDevice(std::vector<uint8_t>(bytes + 2, 0xee));
  ASSERT_OK(pipec_set_temp(call, &block[1], bytes / 2));
  EXPECT_TRUE(fails(run(), PIPEC_ERROR_MEMORY, "but the run needs " + std::to_string(bytes)));
  ASSERT_OK(pipec_set_temp(call, &block[1], bytes));
  ASSERT_OK(run());
  EXPECT_EQ(read<int32_t>("ys"), Ints(5000, 5000));
  EXPECT_LT(std::ranges::count(block, 0xee), 5000);
  EXPECT_EQ(block.front() & block.back(), 0xee);

  load("input n: i64\noutput ys = range(sum(range(n)))");
  const int64_t n = 4;
  ASSERT_OK(pipec_set_scalar(call, in("n"), &n));
  EXPECT_TRUE(pipec_describe(program)->may_wait);
  EXPECT_TRUE(fails(pipec_temp_bytes(call, &bytes), PIPEC_ERROR_CALL, "cannot be known beforehand"));
}

TEST_P(CallTest, GivesAnAllocatorBackAllThatItTook) {
  load(kNeedsTemporaries);
  struct Arena {
    std::span<uint8_t> room;
    size_t used = 0;
    std::map<void*, size_t> live;
  } arena{onDevice(std::vector<uint8_t>(1 << 16))};
  const auto allocate = [](void* user, size_t bytes, void*) -> void* {
    Arena& self = *static_cast<Arena*>(user);
    if (bytes > self.room.size() - self.used) return nullptr;
    void* block = &self.room[std::exchange(self.used, (self.used + bytes + 15) / 16 * 16)];
    return self.live.emplace(block, bytes).first->first;
  };
  const auto deallocate = [](void* user, void* block, size_t bytes, void*) {
    EXPECT_EQ(static_cast<Arena*>(user)->live.extract(block).mapped(), bytes);
  };
  ASSERT_OK(pipec_set_allocator(call, allocate, deallocate, &arena));
  setInput("xs", Ints(5000, 1));
  ASSERT_OK(pipec_start(call));
  EXPECT_TRUE(arena.used > 20'000 && arena.live.empty());
  EXPECT_EQ(read<int32_t>("ys"), Ints(5000, 5000));

  arena.used = arena.room.size() - 20'000;
  EXPECT_TRUE(fails(run(), PIPEC_ERROR_MEMORY, "the allocator refused"));
  EXPECT_TRUE(arena.live.empty());
}

TEST_P(CallTest, KeepsAFailureUntilItIsReported) {
  load("input xs: [i32]\ninput at: [i32]\noutput total = at |> map(i => xs[i]) |> sum");
  setInput("xs", counting(3, 10));
  setInput("at", Ints{1, 7});
  ASSERT_OK(pipec_start(call));
  setInput("at", Ints{1, 2});
  ASSERT_OK(pipec_start(call));
  EXPECT_TRUE(fails(pipec_finish(call), PIPEC_ERROR_RUN, "test.pipe:3:31: error: index 7"));
  int64_t total = 0;
  EXPECT_TRUE(fails(pipec_read(call, out("total"), &total, 1), PIPEC_ERROR_CALL, "the run failed"));
  ASSERT_OK(run());
  EXPECT_EQ(read<int64_t>("total"), Longs{30});
}

TEST_P(CallTest, AFailedRunStaysFailed) {
  load("input xs: [i32]\ninput at: [i32]\noutput ys = at |> map(i => xs[i]) |> filter(x => x > 0)");
  setInput("xs", counting(3, 10));
  setInput("at", Ints{1, 7});
  ASSERT_OK(pipec_start(call));
  int64_t count = 0;
  EXPECT_TRUE(fails(pipec_count(call, out("ys"), &count), PIPEC_ERROR_RUN, "index 7"));
  EXPECT_TRUE(fails(pipec_finish(call), PIPEC_ERROR_RUN, "index 7"));
  EXPECT_TRUE(fails(pipec_finish(call), PIPEC_ERROR_RUN, "index 7"));
  EXPECT_TRUE(fails(pipec_count(call, out("ys"), &count), PIPEC_ERROR_CALL, "the run failed"));
}

TEST_P(CallTest, AFailureOutlastsARunThatCannotStart) {
  load("input xs: [i32]\ninput n: i64\noutput ys = materialize(range(n))\noutput total = xs |> map(i => xs[i]) |> sum");
  const auto startWith = [&](const Ints& xs, int64_t n) {
    setInput("xs", xs);
    EXPECT_EQ(pipec_set_scalar(call, in("n"), &n), PIPEC_OK);
    return pipec_start(call);
  };
  ASSERT_OK(startWith({0, 7}, 1));
  EXPECT_TRUE(fails(startWith({0, 1}, int64_t{1} << 61), PIPEC_ERROR_MEMORY, "out of memory"));
  ASSERT_OK(startWith({0, 1}, 1));
  EXPECT_TRUE(fails(pipec_finish(call), PIPEC_ERROR_RUN, "index 7"));
}

TEST_P(CallTest, HandsPrintedValuesToThePrinter) {
  load("input xs: [i32]\nfor i in range(2) { xs |> filter(x => x > i) }\noutput n = len(xs)");
  setInput("xs", counting(4));
  struct Log {
    pipec_program* program;
    std::vector<Ints> values;
  } log{program};
  const auto print = [](void* user, pipec_call* from, int32_t output) {
    Log& self = *static_cast<Log*>(user);
    self.values.push_back(read<int32_t>(from, pipec_describe_output(self.program, output)->first_leaf + 1));
    EXPECT_TRUE(fails(pipec_start(from), PIPEC_ERROR_CALL, "in the middle of pipec_start"));
  };
  ASSERT_OK(pipec_set_printer(call, print, &log));
  ASSERT_OK(run());
  EXPECT_EQ(log.values, (std::vector{Ints{1, 2, 3}, Ints{2, 3}}));
  EXPECT_EQ(read<int64_t>("n"), Longs{4});
}

TEST_P(CallTest, ThreadsShareAProgram) {
  load("input xs: [i32]\ninput k: i32\noutput ys = xs |> filter(x => x % k == 0)");
  const std::span xs = onDevice(counting(5040));
  std::vector<std::jthread> threads;
  for (int32_t k = 1; k <= 8; ++k) {
    threads.emplace_back([&, k] {
      const CallHandle own = makeCall();
      ASSERT_OK(pipec_set_input(own.get(), in("xs"), xs.data(), 5040, 4, 0));
      ASSERT_OK(pipec_set_scalar(own.get(), in("k"), &k));
      for (int round = 0; round < 5; ++round) {
        ASSERT_OK(pipec_start(own.get()));
        EXPECT_EQ(read<int32_t>(own.get(), out("ys")), counting(5040 / k, k));
      }
    });
  }
}

using RefusalTest = Harness;

TEST_F(RefusalTest, NamesWhatIsWrong) {
  load("input ps: [{x: i32, y: i32}]\ninput k: i32\noutput zs = ps |> map(p => p.x + p.y + k)", "cpu");
  const auto refuses = [](pipec_status status, const char* message) {
    EXPECT_TRUE(fails(status, PIPEC_ERROR_CALL, message)) << message;
  };
  const std::span ps = onDevice(counting(12));
  refuses(pipec_start(nullptr), "`call` is null");
  refuses(pipec_finish(call), "there is no run to finish");
  refuses(pipec_read(call, out("zs"), ps.data(), 1), "there is no run");
  refuses(pipec_set_scalar(call, in("nothing"), ps.data()), "the program has no leaf -1");
  refuses(pipec_set_scalar(call, in("ps.x"), ps.data()), "input `ps.x` is a column");
  refuses(pipec_set_input(call, in("k"), ps.data(), 1, 4, 0), "input `k` is not a column");
  refuses(pipec_set_input(call, out("zs"), ps.data(), 1, 4, 0), "output `zs` is not an input");
  refuses(pipec_set_input(call, in("ps.x"), ps.data(), -1, 4, 0), "cannot have -1 items");
  refuses(pipec_set_input(call, in("ps.x"), ps.data(), 4, INT64_MIN, 0), "cannot have 4 items");
  refuses(pipec_set_input(call, in("ps.x"), ps.data(), 4, 4, PIPEC_OFFSETS_I32), "cannot have the flags 2");
  refuses(pipec_set_output(call, out("zs"), ps.data(), 4, 2, 0), "its items would overlap");
  refuses(pipec_expect_signature(call, 1), "not those that the header was made for");

  ASSERT_OK(pipec_set_input(call, in("ps.x"), &ps[0], 4, 12, 0));
  refuses(run(), "input `ps.y` is missing");
  ASSERT_OK(pipec_set_input(call, in("ps.y"), nullptr, 3, 12, 0));
  refuses(run(), "input `ps.y` has 3 items, but its array has 4");
  const int64_t length = 3;
  ASSERT_OK(pipec_set_scalar(call, in("ps:length"), &length));
  ASSERT_OK(pipec_set_scalar(call, in("k"), ps.data()));
  refuses(run(), "input `ps.y` has items, but a null pointer");
  ASSERT_OK(pipec_set_input(call, in("ps.y"), &ps[1], 3, 12, 0));
  ASSERT_OK(pipec_set_output(call, out("zs"), &ps[2], 3, 12, 0));
  ASSERT_OK(pipec_set_temp(call, &ps[8], 4));
  refuses(run(), "overlaps the temporary block");
  ASSERT_OK(pipec_set_temp(call, nullptr, 0));
  ASSERT_OK(run());
  EXPECT_EQ(copyOf(ps), (Ints{0, 1, 1, 3, 4, 7, 6, 7, 13, 9, 10, 11}));
  ASSERT_OK(pipec_reset(call));
  refuses(run(), "input `ps.x` is missing");
}

TEST_P(CallTest, OutputsMayOverlapInputs) {
  load("input a: [i32]\ninput b: [i32]\noutput c = reverse(a) + b\noutput d = a\noutput top = max(b)");
  const std::span a = setInput("a", Ints{1, 2, 3});
  const std::span b = setInput("b", Ints{10, 20, 30, 0});
  ASSERT_OK(pipec_set_input(call, in("b"), b.data(), 3, 4, 0));
  ASSERT_OK(pipec_set_output(call, out("c"), a.data(), 3, 4, 0));
  ASSERT_OK(pipec_set_output(call, out("d"), &b[1], 3, 4, 0));
  ASSERT_OK(pipec_set_output(call, out("top"), b.data(), 1, 4, 0));
  size_t bytes = 0;
  ASSERT_OK(pipec_temp_bytes(call, &bytes));
  ASSERT_OK(pipec_set_temp(call, allocate(bytes), bytes));
  ASSERT_OK(run());
  EXPECT_EQ(copyOf(a), (Ints{13, 22, 31}));
  EXPECT_EQ(copyOf(b), (Ints{30, 1, 2, 3}));
  ASSERT_OK(pipec_set_output(call, out("d"), a.data(), 3, 4, 0));
  EXPECT_TRUE(fails(run(), PIPEC_ERROR_CALL, "output `d` overlaps output `c`"));
}

TEST_P(CallTest, AnItemWiseUpdateTakesNoCopy) {
  load("input xs: [i32; n]\ninput vs: [i32; n]\noutput ws = vs * 2 + 1\noutput ys = xs + ws");
  for (const int32_t count : {1, 5, 1023, 70'001}) {
    const std::span xs = setInput("xs", counting(count));
    const std::span vs = setInput("vs", counting(count, 10));
    ASSERT_OK(pipec_set_output(call, out("ys"), xs.data(), count, 4, 0));
    ASSERT_OK(pipec_set_output(call, out("ws"), vs.data(), count, 4, 0));
    ASSERT_OK(run());
    EXPECT_LT(pipec_stats(call)->temp_bytes, 100);
    Ints expected = counting(count, 21);
    for (int32_t& item : expected) ++item;
    EXPECT_EQ(copyOf(xs), expected);
  }
}

TEST_P(CallTest, AnUpdateOfAShiftedInputIsCopied) {
  load("input xs: [i32]\noutput ys = xs + 1");
  constexpr int32_t kCount = 70'001, kShift = 4;
  const std::span xs = onDevice(counting(kCount + kShift));
  ASSERT_OK(pipec_set_input(call, in("xs"), xs.data(), kCount, 4, 0));
  ASSERT_OK(pipec_set_output(call, out("ys"), &xs[kShift], kCount, 4, 0));
  ASSERT_OK(run());
  const Ints expected = counting(kCount + 1);
  EXPECT_TRUE(std::ranges::equal(xs.subspan(kShift), std::span(expected).subspan(1)));
}

}  // namespace
}  // namespace pipec::test
