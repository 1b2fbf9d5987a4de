#include "compiler/syntax/Spelling.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <string>
#include <vector>

namespace pipec {
namespace {

constexpr size_t kLettersPerSlip = 3;
constexpr size_t kMaxSlips = 2;
/// Comparing words takes the product of their lengths, and nobody types longer ones.
constexpr size_t kMaxLetters = 100;

std::string folded(std::string_view word) {
  std::string result;
  for (const unsigned char letter : word) {
    if (letter != '_') result += static_cast<char>(std::tolower(letter));
  }
  return result;
}

/// A slip adds, drops or changes a letter, or swaps two neighbours.
size_t slipsBetween(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  std::vector<size_t> above = row;
  std::vector<size_t> twoAbove = row;
  for (size_t i = 1; i <= a.size(); ++i) {
    twoAbove.swap(above);
    above.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) row[j] = std::min(row[j], twoAbove[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string_view> closestSpelling(std::string_view word, std::span<const std::string_view> candidates) {
  if (word.size() > kMaxLetters) return std::nullopt;
  const std::string written = folded(word);
  std::optional<std::string_view> closest;
  size_t fewest = std::min(written.size() / kLettersPerSlip, kMaxSlips) + 1;
  for (const std::string_view candidate : candidates) {
    if (candidate.size() > kMaxLetters) continue;
    const size_t slips = slipsBetween(written, folded(candidate));
    if (slips >= fewest || candidate == word) continue;
    fewest = slips;
    closest = candidate;
  }
  return closest;
}

}  // namespace pipec
