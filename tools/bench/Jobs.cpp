#include "tools/bench/Jobs.h"

#include <stdexcept>

#include "tools/bench/peers/Peers.h"

namespace pipec::bench {
namespace {

using namespace peers;
using enum Item;
using enum Storage;

constexpr int kSmallSize = 16;
constexpr int kLargeSize = 28;
constexpr double kMiddleTarget = 0.9;
constexpr double kVariantTarget = 0.8;

constexpr Items kNumbers{F32, U8, U16, F64};
constexpr Items kNumbersOrRecords{F32, U8, U16, F64, Record};
constexpr Items kWords{U32, U8, U16, U64};
constexpr Items kWordsOrRecords{U32, U8, U16, U64, Record};
constexpr Items kFloats{.plain = F32, .eightBytes = F64};

constexpr std::string_view kSumByIndex = "Sum by 1,000 keys, `reduce_by_index`";
constexpr std::string_view kSumByGroup = "Sum by 1,000 keys, `group_by`";

constexpr std::string_view kThreeCalls = "3 Thrust `minmax_element`";
constexpr std::string_view kSortAndReduce = "CUB sort, `ReduceByKey`";
constexpr std::string_view kShortSortAndReduce = "Sort to `end_bit`, reduce";
constexpr std::string_view kRadixSort = "`DeviceRadixSort`";
constexpr std::string_view kHistogram = "`DeviceHistogram`";
constexpr std::string_view kRowReduce = "`DeviceSegmentedReduce`";
constexpr std::string_view kRowSort = "`DeviceSegmentedSort`";

// clang-format off
constexpr Job kJobs[] = {
    {"bounding_box", "Bounding box, six strided reductions", kThreeCalls, boundingBox, kNumbers, {3.0, Fused}},
    {"bounding_box_rows", "Bounding box, `chunks(4)` to a record", kThreeCalls, boundingBox, kNumbers, {3.0, Fused}},
    {"five_statistics", "Sum, squares, min, max, count", "4 Thrust calls", fiveStatistics, kNumbers, {4.8, Fused, 8}},
    {"filter_square_sum", "Filter half, square, sum", "Thrust `copy_if`, reduce", filterSquareSum, kNumbersOrRecords,
     {2.5, Fused}},
    {"drawdown", "Largest drawdown", "Thrust scan, reduce", drawdown, kNumbers, {2.7, Fused}},
    {"filter_scan", "Filter half, scan", "Thrust `copy_if`, scan", filterScan, kWordsOrRecords, {1.5, Fused}},
    {"filter_sort", "Filter a tenth, sort", "Thrust `copy_if`, sort", filterSort, kWordsOrRecords,
     {1.0, LikePeer}},
    {"sum_by_index", kSumByIndex, kSortAndReduce, sumByIndex, kNumbersOrRecords, {5, Fused}, 32},
    {"sum_by_index/end_bit", kSumByIndex, kShortSortAndReduce, sumByIndex, kNumbersOrRecords, {1.0, Fused}, 10},
    {"sum_by_group", kSumByGroup, kSortAndReduce, sumByGroup, kNumbersOrRecords, {3.5}, 32},
    {"sum_by_group/end_bit", kSumByGroup, kShortSortAndReduce, sumByGroup, kNumbersOrRecords, {1.0}, 10},
    {"median", "Median", kRadixSort, median, kNumbers, {4}},

    {"map", "`2 * x + y`", "`DeviceTransform`", map, kNumbersOrRecords, {0.99, Fused}},
    {"sum_f32", "Sum", "`DeviceReduce`", sum, kNumbersOrRecords, {0.99, Fused, 1.0}},
    {"argmax_f32", "Argmax", "`DeviceReduce`", argmax, kNumbers, {0.99, Fused}},
    {"scan_u32", "Scan u32", "`DeviceScan`", scan, kWordsOrRecords, {1.05, Fused, 1.0}},
    {"scan_f32", "Scan f32, repeatable", "`DeviceScan`", scan, kFloats, {1.05, Fused, 1.0}},
    {"filter_half", "Filter half", "`DeviceSelect`", filterHalf, kNumbersOrRecords, {1.0, Fused}},
    {"partition", "Partition", "`DevicePartition`", partition, kNumbersOrRecords, {1.0, Fused}},
    {"unique", "Unique, runs of 16", "`DeviceSelect`", unique, kWordsOrRecords, {1.0, Fused}},
    {"unique_by_key", "Unique by key", "`DeviceSelect`", uniqueByKey, kNumbersOrRecords, {1.0, Fused}},
    {"reduce_by_key", "Reduce by key", "`DeviceReduce`", reduceByKey, kNumbersOrRecords, {1.0, Fused}},
    {"scan_by_key", "Scan by key", "`DeviceScan`", scanByKey, kNumbersOrRecords, {1.0, Fused}},
    {"sort_u32", "Sort u32", kRadixSort, sort, kWordsOrRecords, {1.0, LikePeer, 1.0}},
    {"sort_pairs", "Sort u32/f32 pairs", kRadixSort, sortPairs, kNumbersOrRecords, {1.0, LikePeer}, 32},
    {"sort_u64", "Sort u64", kRadixSort, sort, {U64}, {1.0, LikePeer}},
    {"sort_small_u64", "Sort u64 below 10^6", kRadixSort, sortSmallKeys, {U64}, {2, LikePeer}, 64},
    {"sort_small_u64/end_bit", "Sort u64 below 10^6", "Radix sort to `end_bit`", sortSmallKeys, {U64}, {1.0, LikePeer},
     20},
    {"sort_with", "Sort by a comparator", "`DeviceMergeSort`", sortWith, kWordsOrRecords, {1.0, LikePeer}},
    {"merge", "Merge two arrays", "`DeviceMerge`", merge, kWordsOrRecords, {}},
    {"histogram_u8", "Histogram of 4 times as many u8", kHistogram, histogram, {U8, {}, U16}, {1.0, Fused}, 256, 4},
    {"histogram_f32", "Histogram of f32, 256 bins", kHistogram, histogram, kFloats, {0.95, Fused}, 256},
    {"histogram_65536", "Histogram, 65,536 bins", kHistogram, histogram, {F32, {}, U16, F64}, {8, Fused}, 65'536},
    {"top_100", "Top 100", "`DeviceTopK`", top100, kNumbersOrRecords, {1.2}},

    {"row_sum/4", "Sum, rows of 4", kRowReduce, sumEvenRows, kNumbersOrRecords, {60, Fused}, 4},
    {"row_sum/32", "Sum, rows of 32", kRowReduce, sumEvenRows, kNumbersOrRecords, {13, Fused}, 32},
    {"row_sum/1024", "Sum, rows of 1,024", kRowReduce, sumEvenRows, kNumbersOrRecords, {1.2, Fused}, 1024},
    {"row_sum/65536", "Sum, rows of 65,536", kRowReduce, sumEvenRows, kNumbersOrRecords, {0.95, Fused}, 65'536},
    {"row_sum/2^26", "Sum, rows of 2^26", kRowReduce, sumEvenRows, kNumbersOrRecords, {18, Fused}, 1 << 26},
    {"row_sum/skewed", "Sum, row i as long as 1/i", kRowReduce, sumHarmonicRows, kNumbersOrRecords, {8, Fused}, 64},
    {"row_sum/about_16", "Sum, random rows of about 16", kRowReduce, sumJitteredRows, kNumbersOrRecords,
     {0, Fused}, 16},
    {"row_sort/32", "Sort, rows of 32", kRowSort, sortRows, kWords, {1.5, LikePeer}, 32},
    {"row_sort/1024", "Sort, rows of 1,024", kRowSort, sortRows, kWords, {3, LikePeer}, 1024},
    {"row_softmax", "Softmax of `chunks(1024)`", "A `BlockReduce` per row", softmaxOfRows, kFloats, {0, Fused}},
    {"row_cumsum", "Cumsum of `chunks(1024)`", "A `BlockScan` per row", cumsumOfRows, kNumbersOrRecords, {0, Fused}},
};
// clang-format on

std::optional<Item> itemOf(const Items& items, Variant variant) {
  switch (variant) {
    case Variant::OneByte: return items.oneByte;
    case Variant::TwoBytes: return items.twoBytes;
    case Variant::EightBytes: return items.eightBytes;
    case Variant::Record: return items.record;
    case Variant::Plain:
    case Variant::OddLength:
    case Variant::Misaligned: break;
  }
  return items.plain;
}

}  // namespace

std::span<const Job> allJobs() { return kJobs; }

std::optional<Case> Case::of(const Job& job, Variant variant) {
  const std::optional<Item> item = itemOf(job.items, variant);
  return item ? std::optional(Case{&job, variant, *item}) : std::nullopt;
}

Setup Case::setUp(int size, int runs, cudaStream_t stream) const {
  int64_t items = int64_t{job->itemsFactor} << size;
  if (variant == Variant::OddLength) items = (items - items / 13) | 1;
  // Peers count items in an `int`, with which CUB is at its fastest.
  if (items > INT32_MAX) throw std::invalid_argument("the input is too long to count in an int");
  return {item, static_cast<int>(items), job->parameter, variant == Variant::Misaligned, runs, stream};
}

double Case::target(int size) const {
  if (variant != Variant::Plain) return kVariantTarget;
  if (size <= kSmallSize) return job->targets.small;
  return size < kLargeSize ? kMiddleTarget : job->targets.large;
}

}  // namespace pipec::bench
