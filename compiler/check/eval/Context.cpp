#include "compiler/check/eval/Context.h"

#include <algorithm>

#include "compiler/ir/Diagnostics.h"
#include "compiler/limits/Limits.h"
#include "compiler/limits/Scale.h"
#include "runtime/plan/Plan.h"
#include "runtime/values/Excerpt.h"

namespace pipec::checker {

llvm::SaveAndRestore<Place> Context::at(Range range) {
  return {place, range.source->library ? place : Place{range, {}, place.nesting}};
}

llvm::SaveAndRestore<Nesting> Context::inside(Construct construct) {
  if (place.nesting == Nesting::TopLevel) topLevelDepth = builder.depth();
  return {place.nesting, nestingInside(construct, place.nesting)};
}

llvm::SaveAndRestore<size_t> Context::deeper() {
  if (depth_ == limits::kDepth) fail(kTooComplex, limits::kDepth, "levels of expressions, calls and imports");
  return {depth_, depth_ + 1};
}

limits::Budget Context::budget() const {
  const int64_t steps = limits::scaled(limits::kSteps);
  return {steps, [this, steps] { fail(ir::kTooLarge, steps, "steps"); }};
}

void Context::check(ir::Value condition, std::string_view message, ir::Values values, rt::Fault fault) {
  if (condition == builder.boolean(true)) return;
  builder.emit(ir::Check{condition, site(message, values, fault), std::move(values)});
}

uint32_t Context::site(std::string_view message, const ir::Values& values, rt::Fault fault) {
  const Range range = place.range;
  rt::Site site{.message = withStage(message), .fault = fault};
  for (const ir::Value value : values) site.values.push_back(module.scalarOf(value));
  limits::spend(limits::cost::kStep + std::ssize(message));
  const auto [entry, isNew] =
      sites_.try_emplace({range.source, range.begin, range.end, site.message, site.values}, module.sites.size());
  if (isNew) {
    const auto [lines, index] = blamedLine();
    const Position position = locate(range, index + 1, lines[index].start);
    limits::spend(limits::cost::kWord, position.sourceLine.size() / 2);
    site.file = range.source->path;
    site.line = position.line;
    site.column = position.column;
    site.width = position.width;
    site.sourceLine = shownPartOf(position.sourceLine, position.column);
    module.sites.push_back(std::move(site));
  }
  return entry->second;
}

void Context::forgetSitesFrom(size_t first) {
  module.sites.resize(first);
  std::erase_if(sites_, [&](const auto& entry) { return entry.second >= first; });
}

std::pair<std::span<Context::Line>, uint32_t> Context::blamedLine() {
  const std::string& text = place.range.source->text;
  std::vector<Line>& lines = lines_[place.range.source];
  if (lines.empty()) {
    uint32_t start = 0;
    do lines.push_back({start});
    while ((start = text.find('\n', start) + 1) > 0);
  }
  return {lines, std::ranges::upper_bound(lines, place.range.begin, {}, &Line::start) - lines.begin() - 1};
}

ir::Origin Context::origin() {
  const Range range = place.range;
  if (!range.source) return {};
  const auto [lines, index] = blamedLine();
  ir::Origin& known =
      options.largeInputs.empty() ? lines[index].origin : origins_[{range.source, range.begin, range.end, place.stage}];
  if (known.index == 0) {
    const Position position = locate(range, index + 1, lines[index].start);
    const size_t indent = std::min(position.sourceLine.find_first_not_of(" \t"), position.sourceLine.size());
    known.index = static_cast<uint32_t>(module.lines.size());
    module.lines.push_back({range.source->path, position.line, position.sourceLine.substr(indent)});
    if (!options.largeInputs.empty()) module.spans.push_back({position, std::string(place.stage)});
  }
  return known;
}

void Context::raise(const CompileError& placeless) const {
  throw CompileError(place.range, placeless.id(), withStage(placeless.message()), placeless.remarks().front().fix);
}

std::string Context::withStage(std::string_view message) const {
  return place.stage.empty() ? std::string(message) : fmt::format("in `{}`: {}", place.stage, message);
}

}  // namespace pipec::checker
