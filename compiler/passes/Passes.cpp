#include "compiler/passes/Passes.h"

#include <string_view>

#include "compiler/ir/Size.h"
#include "compiler/ir/Verifier.h"
#include "compiler/passes/groups/Groups.h"

namespace pipec::passes {
namespace {

struct Step {
  std::string_view name;
  void (*run)(ir::Module&);
};

constexpr Step kSteps[] = {
    {"inline", inlineViews},     // The later steps see only passes and buffers.
    {"hoist", hoistInvariants},  // Before fusion, so that a hoisted pass may join its siblings.
    {"fuse", fuseKernels},
    {"join-rows", joinRows},            // After `fuse`, which leaves only the stages that need a whole row.
    {"fuse-nested", fuseNestedPasses},  // After `fuse`, which brings nested passes side by side.
    {"recompute", recomputeNestedStores},
};

}  // namespace

void optimise(ir::Module& module, bool fuse) {
  {
    const limits::Budget budget = ir::budgetFor(module);
    tabulateGroups(module);  // First, since any other step would fold its marks away.
    removeDeadCode(module);
    forecastKernels(module);
  }
  for (const Step& step : kSteps) {
    if ((step.run == fuseKernels || step.run == joinRows) && !fuse) continue;
    const limits::Budget budget = ir::budgetFor(module);
    step.run(module);
    removeDeadCode(module);
    if (step.run == inlineViews) forecastKernels(module);
    if (step.run == joinRows) ir::requireFewKernels(module);  // The last step that merges kernels.
    ir::verify(module, step.name);
  }
}

}  // namespace pipec::passes
