#include "tools/pipec/repl/Grid.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "compiler/syntax/Utf8.h"

namespace pipec::cli {
namespace {

constexpr size_t kSpacing = 2;

std::vector<size_t> widthsOf(const std::vector<Cells>& rows, size_t columns) {
  std::vector<size_t> widths(columns);
  for (const Cells& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max<size_t>(widths[i], row[i].size() - std::ranges::count_if(row[i], utf8::continues));
    }
  }
  return widths;
}

/// The columns to leave out. The first two always stay, and then the ends take turns.
std::pair<size_t, size_t> hiddenColumns(const std::vector<size_t>& widths, size_t room) {
  size_t begin = 2, end = widths.size();
  if (end <= begin || std::reduce(widths.begin(), widths.end()) + kSpacing * (end - 1) <= room) return {0, 0};
  size_t used = widths[0] + widths[1] + kGap.size() + 2 * kSpacing;
  for (bool isLast = true;; isLast = !isLast) {
    used += widths[isLast ? end - 1 : begin] + kSpacing;
    if (used > room) return {begin, end};
    isLast ? --end : ++begin;
  }
}

}  // namespace

std::optional<size_t> screenWidth() {
  winsize window{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0) return window.ws_col;
  const char* given = std::getenv("COLUMNS");
  const size_t columns = given ? std::strtoul(given, nullptr, 10) : 0;
  return columns > 0 ? std::optional(columns) : std::nullopt;
}

std::string aligned(std::vector<Cells> rows, std::vector<bool> isNumeric) {
  const auto [begin, end] = hiddenColumns(widthsOf(rows, isNumeric.size()), screenWidth().value_or(SIZE_MAX));
  const auto hide = [&](auto& row, const auto& gap) {
    if (begin == end || row.size() < end) return;
    row.insert(row.erase(row.begin() + std::ptrdiff_t(begin), row.begin() + std::ptrdiff_t(end)), gap);
  };
  for (Cells& row : rows) hide(row, std::string(kGap));
  hide(isNumeric, false);

  const std::vector<size_t> widths = widthsOf(rows, isNumeric.size());
  std::string text;
  for (const Cells& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += isNumeric[i] ? fmt::format("{:>{}}", row[i], widths[i]) : fmt::format("{:<{}}", row[i], widths[i]);
      line.append(kSpacing, ' ');
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string cutToScreen(const std::string& ascii, size_t taken) {
  const size_t room = std::max(screenWidth().value_or(SIZE_MAX), taken + kGap.size()) - taken;
  return ascii.size() <= room ? ascii : ascii.substr(0, room - kGap.size()).append(kGap);
}

}  // namespace pipec::cli
