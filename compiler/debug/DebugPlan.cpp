#include "compiler/debug/DebugPlan.h"

#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>
#include <set>
#include <utility>

#include "compiler/debug/Rehearsal.h"
#include "compiler/passes/pipeline/Pipeline.h"
#include "compiler/plan/Context.h"
#include "compiler/plan/Planner.h"

namespace pipec::debug {
namespace {

/// Stands between the planner and the real target, and notes the lines that each kernel comes from.
class LineNoter final : public plan::Target {
 public:
  LineNoter(ir::Module& module, plan::Target& target) : module_(module), target_(target) {}

  /// For each kernel.
  std::vector<std::set<ir::SourceLine>> lines;

  plan::LaunchShape generate(const plan::Kernel& kernel) override {
    ir::Block code = kernel.epilogue.statements;
    if (kernel.pass)
      code.insert(code.end(), kernel.pass->regions[0]->body.begin(), kernel.pass->regions[0]->body.end());
    lines.push_back(linesOf(code));
    const auto hidden = hideFindings();
    return target_.generate(kernel);
  }

  void planSort(plan::Context& context, const ir::Stmt& sort) override { note(&Target::planSort, context, sort); }
  void planClaim(plan::Context& context, const ir::Stmt& claim) override { note(&Target::planClaim, context, claim); }
  void planLaunch(plan::Context& context, const ir::Stmt& launch) override {
    note(&Target::planLaunch, context, launch);
  }

 private:
  void note(decltype(&Target::planSort) plan, plan::Context& context, const ir::Stmt& stmt) {
    const auto hidden = hideFindings();
    (target_.*plan)(context, stmt);
    lines.resize(context.out.plan.kernels.size(), linesOf({&stmt}));
  }

  std::set<ir::SourceLine> linesOf(const ir::Block& code) const {
    std::set<ir::SourceLine> found;
    ir::walk(code, [&](const ir::Stmt& stmt) {
      if (stmt.origin.index != 0) found.insert(module_.lines[stmt.origin.index]);
    });
    return found;
  }

  /// Loops poll for failures if the module has any site. That takes registers, on which a GPU's rounding depends.
  llvm::SaveAndRestore<std::vector<rt::Site>> hideFindings() {
    const bool scriptHasNone =
        std::ranges::all_of(module_.sites, [](const rt::Site& site) { return site.fault == rt::Fault::Finding; });
    return {module_.sites, scriptHasNone ? std::vector<rt::Site>() : module_.sites};
  }

  ir::Module& module_;
  plan::Target& target_;
};

}  // namespace

size_t optimise(ir::Module& module, bool fuse) {
  ir::Block rehearsal = separateRehearsal(module);
  passes::optimise(module, fuse);
  const ir::Block script = std::exchange(module.body, std::move(rehearsal));
  passes::optimise(module, fuse);
  const size_t rehearsed = module.body.size();
  module.body.insert(module.body.end(), script.begin(), script.end());
  return rehearsed;
}

rt::Plan makePlan(ir::Module& module, plan::Target& target, size_t rehearsed) {
  LineNoter noter(module, target);
  rt::Plan plan = plan::makePlan(module, noter, rehearsed);
  for (size_t kernel = 0; kernel < plan.kernels.size(); ++kernel) {
    for (const ir::SourceLine& line : noter.lines.at(kernel))
      plan.kernels[kernel].lines.push_back({line.file, line.number});
  }
  return plan;
}

}  // namespace pipec::debug
