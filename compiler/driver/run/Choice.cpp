#include "compiler/driver/run/Choice.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "compiler/syntax/Diagnostic.h"

namespace pipec::driver {
namespace {

/// Every combination of so many of the smallest arrays is tried whole.
constexpr size_t kArraysVaried = 6;

std::vector<Choice> listChoices(std::span<const size_t> bytes) {
  Choice arrays(bytes.size());
  std::iota(arrays.begin(), arrays.end(), 0);
  std::ranges::sort(arrays, std::greater(), [&](size_t array) { return std::pair(bytes[array], array); });
  const size_t varied = std::min(arrays.size(), kArraysVaried);
  const auto firstVaried = arrays.end() - static_cast<ptrdiff_t>(varied);
  std::vector<Choice> choices;
  for (auto end = firstVaried; end != arrays.begin(); --end) choices.emplace_back(arrays.begin(), end);
  for (unsigned chosen = 1; chosen < 1U << varied; ++chosen) {
    Choice& choice = choices.emplace_back(arrays.begin(), firstVaried);
    for (size_t i = 0; i < varied; ++i) {
      if ((chosen >> i & 1) != 0) choice.push_back(firstVaried[static_cast<ptrdiff_t>(i)]);
    }
  }
  // Among many tables, the one array that can be split need not be the largest.
  for (size_t i = 1; varied < arrays.size() && i < arrays.size(); ++i) choices.push_back({arrays[i]});
  std::ranges::sort(choices, std::greater(), [&](const Choice& choice) {
    size_t total = 0;
    for (const size_t array : choice) total += bytes[array];
    return std::tuple(total, choice.size(), choice);
  });
  return choices;
}

}  // namespace

std::optional<Obstacle> chooseSplit(std::span<const size_t> arrayBytes,
                                    const std::function<bool(const Choice&)>& worthTrying,
                                    const std::function<std::optional<Obstacle>(const Choice&)>& attempt) {
  const std::vector<Choice> choices = listChoices(arrayBytes);
  Obstacle reason{"it has no array input to read in chunks"};
  // A poor choice fails early in the script, so the reason worth giving is the one that is found furthest in.
  uint32_t furthest = 0;
  const auto note = [&](const Choice& choice, uint32_t position, Obstacle found) {
    if (choice[0] != choices[0][0] || position < furthest) return;
    furthest = position;
    reason = std::move(found);
  };
  for (const Choice& choice : choices) {
    if (&choice != choices.data() && !worthTrying(choice)) continue;
    try {
      std::optional<Obstacle> obstacle = attempt(choice);
      if (!obstacle) return std::nullopt;
      note(choice, furthest, std::move(*obstacle));
    } catch (const CompileError& error) {
      if (error.id() != "cannot-split") throw;
      note(choice, error.range().begin, {error.what(), true});
    }
  }
  return reason;
}

}  // namespace pipec::driver
