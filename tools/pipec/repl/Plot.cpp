#include "tools/pipec/repl/Plot.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "tools/data/files/Refusal.h"

namespace pipec::cli {
namespace {

constexpr int kBarColumns = 48;
constexpr int kLineColumns = 64;
constexpr int kLineRows = 12;
/// Of a Braille character.
constexpr int kDotsAcross = 2;
constexpr int kDotsDown = 4;
constexpr int kWidth = kLineColumns * kDotsAcross;
constexpr int kHeight = kLineRows * kDotsDown;

/// Whole numbers get bins of a whole width, or some bins would hold more distinct values than others. The slot after
/// the bins counts what is not finite.
constexpr std::string_view kHistogramSummary = R"(xs => {
  let ys = f64(xs)
  let lo = min(map(ys, y => if abs(y) < inf { y } else { inf }))
  let hi = max(map(ys, y => if abs(y) < inf { y } else { -inf }))
  let whole = all(ys, y => not (y > floor(y))) and hi - lo < 2 ** 53
  let width = if whole { ceil((hi - lo + 1) / 20) } else { hi / 20 - lo / 20 }
  let bins = if not (lo < hi) { 1 } else if whole { i64((hi - lo) / width) + 1 } else { 20 }
  let slots = map(ys, y => if abs(y) < inf { min(max(i64((y - lo) / width), 0), bins - 1) } else { bins })
  (lo, width, whole, bincount(slots, 21), bins)
})";

/// The extremes of each of as many stretches as there are dots across, so that no spike is lost.
constexpr std::string_view kLineSummary = R"(xs => {
  let (n, ys) = (len(xs), f64(xs))
  let points = min(n, {width})
  (n, tabulate(points, i => {
    let stretch = ys[i * n // points:(i + 1) * n // points]
    (min(map(stretch, y => if abs(y) < inf { y } else { inf })),
     max(map(stretch, y => if abs(y) < inf { y } else { -inf })))
  }))
})";

rt::HostValue summarise(Workbench& bench, std::string_view code, std::string_view summary) {
  const std::string spelled = bench.typeOf(code);
  const std::optional<rt::Type> type = rt::parseType(spelled);
  if (!type || type->kind != rt::Type::Kind::Array || type->parts[0].kind != rt::Type::Kind::Scalar) {
    data::refuse("only an array of numbers can be plotted, not `{}`", spelled);
  }
  return bench.evaluate(code, summary).value;
}

double realOf(Word word) { return decodeFloat(Scalar::F64, word); }

[[noreturn]] void refuseEmpty() { data::refuse("there is no finite number to plot"); }

/// With digits enough to tell it from a neighbour `step` away.
std::string labelOf(double value, double step) {
  const double digits = step > 0 && value != 0 ? std::log10(std::abs(value) / step) + 3 : 6;
  if (value == std::floor(value) && std::abs(value) < 1e15) return fmt::format("{:.0f}", value);
  return fmt::format("{:.{}g}", value, static_cast<int>(std::clamp(digits, 3.0, 17.0)));
}

std::string barOf(Word count, Word most) {
  constexpr std::array kEighths = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const auto eighths = static_cast<int>(std::ceil(8.0 * kBarColumns * count / most));
  return fmt::format("{:█<{}}{}", "", eighths / 8, kEighths[eighths % 8]);
}

struct Span {
  double low;
  double high;

  bool isEmpty() const { return !(low <= high); }
};

constexpr Span kNothing{std::numeric_limits<double>::infinity(), -std::numeric_limits<double>::infinity()};

class Canvas {
 public:
  /// `y` counts up from the bottom.
  void set(int x, int y) {
    constexpr uint8_t kBits[kDotsDown][kDotsAcross] = {{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};
    const int down = kHeight - 1 - y;
    cells_[down / kDotsDown][x / kDotsAcross] |= kBits[down % kDotsDown][x % kDotsAcross];
  }

  /// In UTF-8, where the Braille patterns start at U+2800.
  std::string row(int index) const {
    std::string text;
    for (const uint8_t dots : cells_[index]) {
      text += dots == 0 ? std::string(" ") : std::string{'\xE2', char(0xA0 | dots >> 6), char(0x80 | (dots & 0x3F))};
    }
    return text.substr(0, text.find_last_not_of(' ') + 1);
  }

 private:
  std::array<std::array<uint8_t, kLineColumns>, kLineRows> cells_{};
};

/// Between two points, the line runs straight from one to the other.
Span spanAt(const std::vector<Span>& points, int x) {
  const int steps = x * static_cast<int>(points.size() - 1);
  const size_t left = steps / (kWidth - 1);
  const double part = static_cast<double>(steps % (kWidth - 1)) / (kWidth - 1);
  if (part == 0) return points[left];
  if (points[left].isEmpty() || points[left + 1].isEmpty()) {
    const bool isFirstDot = steps % (kWidth - 1) < std::ssize(points) - 1;
    return isFirstDot ? points[left] : kNothing;
  }
  return {std::lerp(points[left].low, points[left + 1].low, part),
          std::lerp(points[left].high, points[left + 1].high, part)};
}

Canvas draw(const std::vector<Span>& points, Span range) {
  // Halved, so that the difference of two finite numbers is finite.
  const double extent = range.high / 2 - range.low / 2;
  const auto heightOf = [&](double y) {
    return static_cast<int>(std::lround((extent > 0 ? (y / 2 - range.low / 2) / extent : 0.5) * (kHeight - 1)));
  };
  Canvas canvas;
  for (int x = 0; x < kWidth; ++x) {
    Span span = spanAt(points, x);
    if (span.isEmpty()) continue;
    if (const Span before = spanAt(points, std::max(x - 1, 0)); !before.isEmpty()) {
      span = {std::min(span.low, before.high), std::max(span.high, before.low)};
    }
    for (int y = heightOf(span.low); y <= heightOf(span.high); ++y) canvas.set(x, y);
  }
  return canvas;
}

}  // namespace

std::string plotHistogram(Workbench& bench, std::string_view code) {
  const rt::HostValue summary = summarise(bench, code, kHistogramSummary);
  const double low = realOf(std::get<Word>(summary[0]));
  const double width = realOf(std::get<Word>(summary[1]));
  const bool isWhole = std::get<Word>(summary[2]) != 0;
  const auto bins = static_cast<int64_t>(std::get<Word>(summary[5]));
  const auto countOf = [&](int64_t bin) { return std::get<rt::HostColumn>(summary[4]).at(bin, Scalar::I64); };
  if (!std::isfinite(low)) refuseEmpty();

  std::vector<std::string> labels;
  Word most = 0;
  for (int64_t bin = 0; bin < bins; ++bin) {
    labels.push_back(labelOf(low + bin * width, width));
    if (bins > 1 && !(isWhole && width == 1))
      labels.back() += " to " + labelOf(low + (bin + 1) * width - isWhole, width);
    most = std::max(most, countOf(bin));
  }
  const size_t margin = std::ranges::max(labels, {}, &std::string::size).size();
  std::string text;
  for (int64_t bin = 0; bin < bins; ++bin) {
    text += fmt::format("{:>{}} │{} {}\n", labels[bin], margin, barOf(countOf(bin), most), countOf(bin));
  }
  return countOf(bins) == 0 ? text : text + fmt::format("# and {} not finite\n", countOf(bins));
}

std::string plotLine(Workbench& bench, std::string_view code) {
  constexpr std::string_view kHole = "{width}";
  std::string function(kLineSummary);
  function.replace(function.find(kHole), kHole.size(), std::to_string(kWidth));
  const rt::HostValue summary = summarise(bench, code, function);
  const auto& lows = std::get<rt::HostColumn>(summary[2]);
  const auto& highs = std::get<rt::HostColumn>(summary[3]);

  std::vector<Span> points;
  Span range = kNothing;
  for (int64_t i = 0; i < lows.count; ++i) {
    points.push_back({realOf(lows.at(i, Scalar::F64)), realOf(highs.at(i, Scalar::F64))});
    range = {std::min(range.low, points.back().low), std::max(range.high, points.back().high)};
  }
  if (range.isEmpty()) refuseEmpty();

  const Canvas canvas = draw(points, range);
  std::array<std::string, kLineRows> labels;
  labels.front() = labelOf(range.high, (range.high - range.low) / kLineRows);
  labels.back() = labelOf(range.low, (range.high - range.low) / kLineRows);
  const size_t margin = std::max(labels.front().size(), labels.back().size());
  std::string text;
  for (int row = 0; row < kLineRows; ++row) text += fmt::format("{:>{}} │{}\n", labels[row], margin, canvas.row(row));
  text += fmt::format("{:{}} └{:─<{}}\n", "", margin, "", kLineColumns);
  return text + fmt::format("{:{}}  0{:>{}}\n", "", margin, std::get<Word>(summary[0]) - 1, kLineColumns - 1);
}

}  // namespace pipec::cli
