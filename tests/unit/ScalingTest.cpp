// The compiler's work must grow linearly with a script's length. Work is counted in allocations, which every copy of a
// statement and every LLVM instruction makes, and which do not vary from run to run as time does.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <new>
#include <string>
#include <vector>

#include "compiler/driver/load/LargeStack.h"
#include "compiler/stages/Compiler.h"

namespace {
std::atomic<int64_t> allocations = 0;
}

void* operator new(size_t bytes) {
  allocations.fetch_add(1, std::memory_order_relaxed);
  if (void* block = std::malloc(bytes)) return block;
  throw std::bad_alloc();
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t) noexcept { std::free(block); }

namespace pipec {
namespace {

struct Chain {
  const char* name;
  /// Statements that follow each other in turn. `{0}` is a number that differs in each.
  std::vector<const char*> stages;
  const char* before = "let v = xs";
  const char* after = "output result = v";
};

void PrintTo(const Chain& chain, std::ostream* stream) { *stream << chain.name; }

int64_t workFor(const Chain& chain, size_t length) {
  Source script{.path = "chain.pipe", .text = fmt::format("input xs: [i32]\ninput ends: [i64]\n{}\n", chain.before)};
  for (size_t i = 0; i < length; ++i) {
    script.text += fmt::format(fmt::runtime(chain.stages[i % chain.stages.size()]), i + 3) + '\n';
  }
  script.text += chain.after;
  const int64_t before = allocations;
  // Less unrolling makes each kernel cheaper by the same factor.
  onLargeStack([&] { emit(script, Stage::Plan, {.tuning = {"max_items_per_thread=1"}}); });
  return allocations - before;
}

class Scaling : public testing::TestWithParam<Chain> {};

TEST_P(Scaling, FourTimesTheStagesTakeAtMostFiveTimesTheWork) {
  workFor(GetParam(), GetParam().stages.size());  // The first use of a function parses it.
  EXPECT_LE(workFor(GetParam(), 200), 5 * workFor(GetParam(), 50));
}

constexpr const char* kMap = "let v = v |> map(x => (x ^ {0}) * 3)";
constexpr const char* kFilter = "let v = v |> filter(x => x != {0})";
constexpr const char* kScan = "let v = scan(v ^ {0}, +)";
constexpr const char* kSlice = "let v = v |> drop(1) |> reverse";
/// Each reader computes a view again until it is costly enough to store. This stage gets there several times in 50.
constexpr const char* kTotal = "let v = (v - max(v)) // {0}";
constexpr const char* kUnique = "let v = unique(v // {0})";

const Chain kChains[] = {
    {"Maps", {kMap}},
    {"Filters", {kFilter}},
    {"Scans", {kScan}},
    {"Sorts", {"let v = sort(v ^ {0})"}},
    {"Zips", {"let v = zip(v, xs) |> map((a, b) => a * b + {0})"}},
    {"Diamonds", {"let v = (v + {0}) * (v - 1)"}},
    {"Slices", {kSlice}},
    {"Concats", {"let v = concat(v, xs)"}},
    {"Gathers", {"let v = v[v % {0}]"}},
    {"Totals", {kTotal}},
    {"Siblings", {"output sum{0} = sum(xs ^ {0})"}},
    {"Scalars", {"let v = v * v + {0}"}, "let v = len(xs)"},
    {"MapsInRows", {kMap}, "output sums = xs |> segments(ends) |> map(v => {", "sum(v) })"},
    {"RaggedRows", {"let v = v |> segments(ends) |> flat_map(row => scan(row ^ {0}, +))"}},
    {"EvenRows", {"let v = v |> chunks(1000) |> flat_map(row => scan(row ^ {0}, +))"}},
    {"TotalsOfRows", {"let v = v |> chunks(1000) |> flat_map(row => (row - max(row)) ^ {0})"}},
    {"TotalsOfShortRows", {"let v = v |> chunks(4) |> flat_map(row => (row - max(row)) ^ {0})"}},
    {"Mixed", {kMap, kFilter, kScan, kMap, kTotal, kSlice, kUnique}},
};

INSTANTIATE_TEST_SUITE_P(, Scaling, testing::ValuesIn(kChains), testing::PrintToStringParamName());

}  // namespace
}  // namespace pipec
