#include "compiler/codegen/Tuning.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>
#include <string_view>

namespace pipec::codegen {
namespace {

struct Knob {
  std::string_view name;
  int64_t Tuning::* field;
  int64_t least;
  int64_t most;
  int64_t multipleOf = 1;
};

constexpr Knob kKnobs[] = {
    {"threads", &Tuning::threads, 32, 1024, 32},
    {"bytes_per_thread", &Tuning::bytesPerThread, 1, 512},
    {"table_bytes_per_thread", &Tuning::tableBytesPerThread, 1, 512},
    {"reduce_waves", &Tuning::reduceWaves, 1, 1024},
    {"table_waves", &Tuning::tableWaves, 1, 1024},
    {"map_waves", &Tuning::mapWaves, 1, 1024},
    {"scan_threads", &Tuning::scanThreads, 32, 1024, 32},
    {"scan_bytes_per_thread", &Tuning::scanBytesPerThread, 1, 512},
    {"scan_blocks", &Tuning::scanBlocks, 0, 32},
    {"scan_run_bytes", &Tuning::scanRunBytes, 1, 512},
    {"scan_tile_items", &Tuning::scanTileItems, 1, 1 << 20},
    {"pause_ns", &Tuning::pauseNanoseconds, 0, 100000},
    {"row_threads", &Tuning::rowThreads, 32, 1024, 32},
    {"row_blocks", &Tuning::rowBlocks, 0, 32},
    {"row_waves", &Tuning::rowWaves, 1, 64},
    {"least_row_share_of_waves", &Tuning::leastRowShareOfWaves, 1, 1 << 24},
    {"row_bytes_per_thread", &Tuning::rowBytesPerThread, 1, 512},
    {"team_depth", &Tuning::teamDepth, 1, 32},
    {"team_items", &Tuning::teamItems, 1, 256},
    {"least_row_share", &Tuning::leastRowShare, 1, 1 << 24},
    {"longest_uncut_row", &Tuning::longestUncutRow, 1, 1 << 24},
    {"max_items_per_thread", &Tuning::maxItemsPerThread, 1, 256},
    {"unrolled_cost", &Tuning::unrolledCost, 1, 100000},
    {"prefetch_bytes", &Tuning::prefetchBytes, 0, 1 << 30},
    {"atomic_table_bytes", &Tuning::atomicTableBytes, 16, 49152},
    {"radix_least_items", &Tuning::radixLeastItems, 1, 1 << 16},
    {"radix_large_bytes", &Tuning::radixLargeBytes, 0, int64_t{1} << 40},
    {"radix_threads", &Tuning::radixThreads, 256, 1024, 32},
    {"radix_bytes_per_thread", &Tuning::radixBytesPerThread, 1, 512},
    {"radix_large_threads", &Tuning::radixLargeThreads, 256, 1024, 32},
    {"radix_large_bytes_per_thread", &Tuning::radixLargeBytesPerThread, 1, 512},
    {"radix_window", &Tuning::radixWindow, 1, 32},
    {"merge_threads", &Tuning::mergeThreads, 32, 1024, 32},
    {"merge_bytes_per_thread", &Tuning::mergeBytesPerThread, 1, 512},
    {"merge_searching_tiles", &Tuning::mergeSearchingTiles, 0, int64_t{1} << 40},
    {"row_sort_threads", &Tuning::rowSortThreads, 32, 1024, 32},
    {"row_sort_bytes_per_thread", &Tuning::rowSortBytesPerThread, 1, 512},
    {"row_sort_waves", &Tuning::rowSortWaves, 1, 1024},
    {"chunk", &Tuning::chunk, 1, 1 << 24},
    {"looping_chunk", &Tuning::loopingChunk, 1, 1 << 24},
    {"lanes", &Tuning::lanes, 1, 1024},
};

const Knob& knobNamed(std::string_view name) {
  const auto* knob = std::ranges::find(kKnobs, name, &Knob::name);
  if (knob != std::end(kKnobs)) return *knob;
  std::string names;
  for (const Knob& known : kKnobs) names += (names.empty() ? "" : ", ") + std::string(known.name);
  throw std::invalid_argument(fmt::format("there is no tuning `{}`; there are {}", name, names));
}

}  // namespace

Tuning Tuning::with(std::span<const std::string> overrides) {
  Tuning tuning;
  for (const std::string_view text : overrides) {
    const Knob& knob = knobNamed(text.substr(0, text.find('=')));
    const std::string_view digits = text.substr(std::min(knob.name.size() + 1, text.size()));
    int64_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error != std::errc() || end != digits.end() || value < knob.least || value > knob.most ||
        value % knob.multipleOf != 0) {
      const std::string kind = knob.multipleOf == 1 ? "whole number" : fmt::format("multiple of {}", knob.multipleOf);
      throw std::invalid_argument(fmt::format("the tuning `{}` must be a {} from {} to {}, not `{}`", knob.name, kind,
                                              knob.least, knob.most, digits));
    }
    tuning.*knob.field = value;
  }
  return tuning;
}

}  // namespace pipec::codegen
