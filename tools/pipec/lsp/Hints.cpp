#include "tools/pipec/lsp/Hints.h"

#include <fmt/ranges.h>

#include <map>
#include <string>
#include <vector>

namespace pipec::lsp {
namespace {

/// A line can be in hundreds of steps, and a hint has little room.
constexpr size_t kMostRuns = 4;
constexpr size_t kMostSteps = 3;

struct LineCost {
  std::vector<std::pair<size_t, size_t>> kernels;  ///< The first and the last of each run, counted from 1.
  std::vector<size_t> steps;
  size_t temporaries = 0;
  size_t waits = 0;

  void addKernels(size_t first, size_t last) {
    if (kernels.empty() || kernels.back().second + 1 < first) kernels.emplace_back(first, last);
    kernels.back().second = last;
  }
};

/// A step's temporaries and waits go to its last line.
std::map<uint32_t, LineCost> costsOf(const explain::Report& report, const std::string& path) {
  std::map<uint32_t, LineCost> costs;
  size_t kernels = 0;
  for (size_t number = 0; number < report.steps.size(); ++number) {
    const explain::Step& step = report.steps[number];
    LineCost* last = nullptr;
    for (const ir::SourceLine& line : step.lines) {
      if (line.file != path) continue;
      last = &costs[line.number];
      last->addKernels(kernels + 1, kernels + step.kernels);
      last->steps.push_back(number);
    }
    kernels += step.kernels;
    if (!last) continue;
    last->temporaries += step.temporaries.size();
    last->waits += step.waits.size();
  }
  return costs;
}

std::string labelOf(const LineCost& cost) {
  std::vector<std::string> runs;
  for (const auto& [first, last] : std::span(cost.kernels).first(std::min(cost.kernels.size(), kMostRuns)))
    runs.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  if (cost.kernels.size() > kMostRuns) runs.emplace_back("...");
  const bool isOne = cost.kernels.front().first == cost.kernels.back().second;
  std::string label = fmt::format("kernel{} {}", isOne ? "" : "s", fmt::join(runs, ", "));
  const auto add = [&](size_t count, std::string_view one, std::string_view many) {
    if (count > 0) label += count == 1 ? fmt::format(" · {}", one) : fmt::format(" · {} {}", count, many);
  };
  add(cost.temporaries, "temporary", "temporaries");
  add(cost.waits, "host wait", "host waits");
  return label;
}

std::string tooltipOf(const explain::Report& report, const LineCost& cost) {
  std::string text = "```text\n";
  for (const size_t step : std::span(cost.steps).first(std::min(cost.steps.size(), kMostSteps)))
    text += toText(report.steps[step], step + 1);
  return text + (cost.steps.size() > kMostSteps ? "```\n`pipec explain` shows the other steps." : "```");
}

}  // namespace

llvm::json::Array hintsOf(const explain::Report& report, const Source& script, wire::Range range) {
  const Positions positions(script.text);
  llvm::json::Array hints;
  for (const auto& [line, cost] : costsOf(report, script.path)) {
    const wire::Position end = positions.endOfLine(line);
    if (end < range.start || range.end < end) continue;
    hints.push_back(
        llvm::json::Object{{"position", end},
                           {"label", labelOf(cost)},
                           {"tooltip", wire::MarkupContent{wire::MarkupKind::Markdown, tooltipOf(report, cost)}},
                           {"paddingLeft", true}});
  }
  return hints;
}

}  // namespace pipec::lsp
