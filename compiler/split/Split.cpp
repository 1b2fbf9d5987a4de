#include "compiler/split/Split.h"

#include <ranges>

#include "compiler/passes/Passes.h"
#include "compiler/split/Chunks.h"
#include "compiler/split/GroupTables.h"
#include "compiler/split/Parts.h"

namespace pipec::split {

ir::Module split(ir::Module module, const Marks& marks, Part part) {
  // What no output needs is no obstacle.
  ir::Region whole{{}, std::move(module.body), {}};
  for (const Mark& mark : marks.stages | std::views::values) {
    whole.results = ir::join(std::move(whole.results), ir::join(mark.source, mark.captured));
  }
  module.body = passes::withoutDeadCode(module, std::move(whole)).body;

  State state(module, marks.large);
  const std::vector<ChunkGroups> groups = coverOneChunk(module, marks, state);
  // Each renames what follows it.
  for (const ChunkGroups& grouping : groups | std::views::reverse) tabulate(module, grouping, state);
  return cutPart(module, state, part);
}

}  // namespace pipec::split
