#include "compiler/passes/pipeline/Pipeline.h"

#include "compiler/ir/Size.h"
#include "compiler/passes/Passes.h"
#include "compiler/passes/groups/Groups.h"
#include "compiler/passes/lift/Lift.h"

namespace pipec::passes {

using ir::Form;

constexpr bool kMergesKernels = true;

constexpr Step kSteps[] = {
    // While rows are still views, so that their readers can be told.
    {"group", tabulateGroups, Form::Ungrouped, forecastKernels},
    {"inline", inlineViews, Form::Inlined, forecastKernels},
    // Before fusion, so that a hoisted pass may join its siblings.
    {"hoist", hoistInvariants, Form::Inlined},
    {"fuse", fuseKernels, Form::Inlined, ir::requireFewKernels, kMergesKernels},
    {"fuse-nested", fuseNestedPasses, Form::Inlined},
    // After the others, since a later reader may lift the stage that takes such a view.
    {"store", storeLeftoverViews, Form::Lowered},
    {"stop-early", stopFiltersEarly, Form::Lowered},
};

std::span<const Step> steps() { return kSteps; }

void run(const Step& step, ir::Module& module) {
  const limits::Budget budget = ir::budgetFor(module);
  step.run(module);
  removeDeadCode(module);
  if (step.limit) step.limit(module);
  ir::verify(module, step.leaves, step.name);
}

void optimise(ir::Module& module, bool fuse) {
  for (const Step& step : kSteps) {
    if (fuse || !step.mergesKernels) run(step, module);
  }
}

}  // namespace pipec::passes
