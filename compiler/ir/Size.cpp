#include "compiler/ir/Size.h"

#include <algorithm>

#include "compiler/ir/Diagnostics.h"
#include "compiler/limits/Limits.h"
#include "compiler/limits/Scale.h"

namespace pipec::ir {
namespace {

[[noreturn]] void refuseSize(const Module& module, Origin origin, size_t limit, std::string_view what) {
  refuse(module, origin, makeError({}, kTooLarge, limit, what));
}

void countKernels(const Module& module, const Block& block, int64_t& count) {
  for (const Stmt* stmt : block) {
    if (isSweep(*stmt)) {
      requireFewKernels(module, ++count, stmt->origin);
    } else if (stmt->effects.passes) {
      for (const Region* region : stmt->regions) countKernels(module, region->body, count);
    }
  }
}

}  // namespace

void refuse(const Module& module, Origin origin, const CompileError& error) {
  if (origin.index == 0) throw CompileError(error);
  const SourceLine& line = module.lines[origin.index];
  const SourceSpan whole{{line.number, 1, static_cast<uint32_t>(line.text.size()), line.text}};
  const auto& [position, stage] = origin.index < module.spans.size() ? module.spans[origin.index] : whole;
  throw CompileError(line.file, position, error.id(),
                     stage.empty() ? error.message() : fmt::format("in `{}`: {}", stage, error.message()));
}

limits::Budget budgetFor(const Module& module) {
  const int64_t most = limits::scaled(limits::kOperations);
  int64_t operations = 0;
  std::vector<int64_t> byLine(module.lines.size());
  walk(module.body, [&](const Stmt& stmt) {
    ++byLine[stmt.origin.index];
    if (++operations > most) refuseSize(module, stmt.origin, most, "operations");
  });
  const Origin largest{static_cast<uint32_t>(std::ranges::max_element(byLine) - byLine.begin())};
  const int64_t steps = limits::scaled(limits::kSteps + (operations * limits::kStepsPerOperation));
  return {steps, [&module, largest, steps] { refuseSize(module, largest, steps, "steps"); }};
}

std::function<void()> operationLimitFor(const Module& module) {
  int64_t given = 0;
  walk(module.body, [&](const Stmt&) { ++given; });
  const size_t most = limits::scaled(limits::kOperations + (given * limits::kCopiesPerOperation));
  return [&module, most, before = module.statementsMade()] {
    if (module.statementsMade() - before > most) refuseSize(module, module.origin, most, "operations");
  };
}

void requireFewKernels(const Module& module) {
  int64_t count = 0;
  countKernels(module, module.body, count);
}

void requireFewKernels(const Module& module, int64_t kernels, Origin place) {
  if (kernels <= limits::kKernels) return;
  const int64_t most = limits::scaled(limits::kKernels);
  if (kernels > most) refuseSize(module, place, most, "passes over arrays");
}

}  // namespace pipec::ir
