#include "compiler/split/Split.h"

#include <fmt/ranges.h>

#include "compiler/ir/Diagnostics.h"
#include "compiler/ir/Size.h"
#include "compiler/passes/Passes.h"
#include "compiler/split/Obstacle.h"
#include "compiler/split/Steps.h"

namespace pipec::split {

ir::Module split(ir::Module module, Part part) {
  const limits::Budget budget = ir::budgetFor(module);
  passes::removeDeadCode(module);  // What no output needs is no obstacle.
  State state(module);
  try {
    coverOneChunk(module, state);
    tabulate(module, state);
    return cutPart(module, state, part);
  } catch (const Obstacle& obstacle) {
    std::vector<std::string_view> names;
    for (const uint32_t input : state.large()) names.push_back(module.inputs[input].name);
    const std::string large = fmt::format("{}", fmt::join(names, "`, `"));
    ir::refuse(module, obstacle.origin(), makeError({}, ir::kCannotSplit, large, obstacle.what()));
  }
}

}  // namespace pipec::split
