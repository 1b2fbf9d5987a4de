#include "compiler/debug/DebugPlan.h"

#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>
#include <set>

#include "compiler/debug/Rehearsal.h"
#include "compiler/passes/Passes.h"
#include "compiler/plan/Context.h"
#include "compiler/plan/Planner.h"
#include "runtime/machine/Debugging.h"

namespace pipec::debug {
namespace {

/// Stands between the planner and the real target, and notes the lines that each kernel comes from.
class LineNoter final : public plan::Target {
 public:
  LineNoter(ir::Module& module, plan::Target& target) : module_(module), target_(target) {}

  /// For each kernel.
  std::vector<std::set<ir::SourceLine>> lines;

  plan::Shape generate(const plan::Kernel& kernel) override {
    ir::Block code = kernel.epilogue.statements;
    if (kernel.pass)
      code.insert(code.end(), kernel.pass->regions[0]->body.begin(), kernel.pass->regions[0]->body.end());
    lines.push_back(linesOf(code));
    const auto hidden = hideFindings();
    return target_.generate(kernel);
  }

  void planSort(plan::Context& context, const ir::Stmt& sort) override {
    const auto hidden = hideFindings();
    target_.planSort(context, sort);
    lines.resize(context.out.plan.kernels.size(), linesOf({&sort}));
  }

 private:
  std::set<ir::SourceLine> linesOf(const ir::Block& code) const {
    std::set<ir::SourceLine> found;
    ir::walk(code, [&](const ir::Stmt& stmt) {
      if (stmt.origin.index != 0) found.insert(module_.lines[stmt.origin.index]);
    });
    return found;
  }

  /// Loops poll for failures if the module has any site. That takes registers, on which a GPU's rounding depends.
  llvm::SaveAndRestore<std::vector<rt::Site>> hideFindings() {
    const bool scriptHasNone = std::ranges::all_of(module_.sites, rt::isFinding);
    return {module_.sites, scriptHasNone ? std::vector<rt::Site>() : module_.sites};
  }

  ir::Module& module_;
  plan::Target& target_;
};

}  // namespace

void optimise(ir::Module& module, bool fuse) {
  ir::Block rehearsal = separateRehearsal(module);
  passes::optimise(module, fuse);
  const ir::Block script = std::exchange(module.body, std::move(rehearsal));
  passes::optimise(module, fuse);
  // The divider prints an empty tuple, because no kernel reaches across a print.
  module.body.push_back(module.add(ir::Output{static_cast<uint32_t>(module.outputs.size()), {}}, {}));
  module.outputs.push_back({"", {.kind = rt::Type::Kind::Tuple}});
  module.body.insert(module.body.end(), script.begin(), script.end());
}

rt::Plan makePlan(ir::Module& module, plan::Target& target) {
  LineNoter noter(module, target);
  rt::Plan plan = plan::makePlan(module, noter);
  plan.outputs.pop_back();
  for (rt::Instruction& instruction : plan.instructions) {
    const auto* delivery = std::get_if<rt::Deliver>(&instruction);
    if (delivery && delivery->output == plan.outputs.size()) instruction = rt::kEndOfRehearsal;
  }
  for (size_t kernel = 0; kernel < plan.kernels.size(); ++kernel) {
    for (const ir::SourceLine& line : noter.lines.at(kernel)) {
      plan.sites.push_back({.file = line.file, .line = line.number, .message = plan.kernels[kernel].name});
    }
  }
  return plan;
}

}  // namespace pipec::debug
