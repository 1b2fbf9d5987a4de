#include "compiler/explain/Explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "compiler/explain/Loops.h"
#include "compiler/explain/Traffic.h"
#include "compiler/ir/Phases.h"
#include "compiler/passes/Passes.h"
#include "compiler/plan/Context.h"
#include "compiler/plan/Planner.h"

namespace pipec::explain {
namespace {

/// Stands between the planner and the real target, and describes each request.
class Recorder final : public plan::Target {
 public:
  Recorder(const ir::Module& module, plan::Target& target) : names(module), module_(module), target_(target) {}

  Report report;
  Names names;

  plan::LaunchShape generate(const plan::Kernel& kernel) override {
    Step step{.title = "scalar code, in one thread", .firstKernel = kernels_++};
    ir::Block code = kernel.epilogue.statements;
    if (const ir::Stmt* pass = kernel.pass) {
      const bool serial = ir::phasesOf(*pass->regions[0]).sequential;
      step.title = fmt::format("a pass of {}{}", names.extent(pass->operands[0]), serial ? ", in one thread" : "");
      step.isPass = true;
      const auto length = kernel.prologue.sources.find(pass->operands[0]);
      if (length != kernel.prologue.sources.end() && std::holds_alternative<rt::Slot>(length->second))
        step.length = std::get<rt::Slot>(length->second);
      names.assign(*pass, report.steps.size() + 1);
      loops_.addTo(step, report.steps.size() + 1, *pass);
      addPassTraffic(step, module_, names, kernel);
      code.insert(code.end(), pass->regions[0]->body.begin(), pass->regions[0]->body.end());
    }
    add(std::move(step), code);
    return target_.generate(kernel);
  }

  void planSort(plan::Context& context, const ir::Stmt& sort) override {
    target_.planSort(context, sort);
    const ir::Sort& node = *sort.as<ir::Sort>();
    const bool radix = node.by == ir::Sort::By::Key && !node.rows;
    const char* sorter = radix ? "radix sort" : "merge sort";
    const auto end = static_cast<uint32_t>(context.out.plan.kernels.size());
    Step step{.title = fmt::format("a {} of {}{}", node.rest ? "merge" : sorter, names.extent(node.length),
                                   node.rows ? ", row by row" : ""),
              .firstKernel = kernels_,
              .kernels = end - kernels_};
    kernels_ = end;
    names.assign(sort, report.steps.size() + 1);
    loops_.addTo(step, report.steps.size() + 1, sort);
    addSortTraffic(step, module_, names, sort);
    if (node.rest) return add(std::move(step), {&sort});
    step.notes.push_back(
        node.rows ? "only the items of a row that no block can hold move again, once for each doubling of its runs"
                  : fmt::format("it moves the items {}, through a second copy of them",
                                radix ? "once for each byte of the key that varies"
                                      : "once for each doubling of the sorted runs"));
    add(std::move(step), {&sort});
  }

  void planClaim(plan::Context& context, const ir::Stmt& claim) override {
    target_.planClaim(context, claim);
    Step step{.title = "a table of keys, filled in a pass of " + names.extent(claim.as<ir::Claim>()->length),
              .firstKernel = kernels_++};
    names.assign(claim, report.steps.size() + 1);
    loops_.addTo(step, report.steps.size() + 1, claim);
    addClaimTraffic(step, module_, names, claim);
    add(std::move(step), {&claim});
  }

  void planLaunch(plan::Context& context, const ir::Stmt& launch) override {
    target_.planLaunch(context, launch);
    const ir::Extern& callee = *launch.as<ir::Launch>()->callee;
    Step step{.title = fmt::format("the kernel {} of {}", callee.name, callee.files.front().path),
              .firstKernel = kernels_++};
    names.assign(launch, report.steps.size() + 1);
    addLaunchTraffic(step, module_, names, launch);
    add(std::move(step), {&launch});
  }

 private:
  void add(Step step, const ir::Block& code) {
    const auto earlier = [&](ir::Origin a, ir::Origin b) { return module_.lines[a.index] < module_.lines[b.index]; };
    std::set<ir::Origin, decltype(earlier)> lines(earlier), widening(earlier);
    ir::walk(code, [&](const ir::Stmt& stmt) {
      if (stmt.origin.index == 0) return;
      lines.insert(stmt.origin);
      const auto* cast = stmt.as<ir::Compute>();
      const bool toDouble = cast && cast->op == ir::Op::Cast && cast->type == Scalar::F64;
      if (toDouble && step.isPass && module_.scalarOf(cast->operands[0]) == Scalar::F32) widening.insert(stmt.origin);
    });
    for (const ir::Origin line : lines) step.lines.push_back(module_.lines[line.index]);
    for (const ir::Origin line : widening)
      step.notes.push_back(
          fmt::format("{} widens f32 to f64, which most GPUs compute far more slowly", names.line(line)));
    report.steps.push_back(std::move(step));
  }

  const ir::Module& module_;
  plan::Target& target_;
  Loops loops_{module_, names};
  uint32_t kernels_ = 0;
};

/// Whether the later stage reads an array that the earlier one reads or writes.
bool shareData(const ir::Module& module, const ir::Stmt& earlier, const ir::Stmt& later) {
  return std::ranges::any_of(later.inputs, [&](ir::Value input) {
    return module.definitionOf(input) == &earlier ||
           (module.typeOf(input).stored && std::ranges::binary_search(earlier.inputs, input));
  });
}

/// Notes why each stage was not fused with the one before it, nor with the latest one that shares its data.
void noteObstacles(ir::Module& module, const ir::Region& region, Recorder& recorder, bool fused) {
  const ir::Block& block = region.body;
  for (size_t later = 0; later < block.size(); ++later) {
    if (!isSweep(*block[later])) {
      for (const ir::Region* inner : block[later]->regions) noteObstacles(module, *inner, recorder, fused);
      continue;
    }
    const size_t step = recorder.names.stepOf(block[later]);
    bool adjacent = true;
    for (size_t earlier = later; step > 0 && earlier-- > 0;) {
      if (!isSweep(*block[earlier])) continue;
      const bool shares = shareData(module, *block[earlier], *block[later]);
      if (std::exchange(adjacent, false) || shares) {
        recorder.report.steps[step - 1].notes.push_back(
            fmt::format("not fused with step {}, because {}", recorder.names.stepOf(block[earlier]),
                        fused ? passes::obstacleBetween(module, region, earlier, later) : "of --no-fuse"));
      }
      if (shares) break;
    }
  }
}

/// Notes which steps repeat, and where and why the host waits.
class HostWork {
 public:
  HostWork(const rt::Plan& plan, Report& report) : plan_(plan), report_(report) {}

  void note(rt::Body body, bool repeats) {
    for (const rt::Instruction& instruction : plan_[body]) {
      if (const auto* branch = std::get_if<rt::If>(&instruction)) {
        settleWait(kToDecide);
        note(branch->then, repeats);
        note(branch->otherwise, repeats);
      } else if (const auto* loop = std::get_if<rt::Loop>(&instruction)) {
        const bool wasResident = std::exchange(isResident_, isResident_ || loop->resident);
        note(loop->body, repeats || loop->again != rt::Operand(0));
        settleWait(kToDecide);
        isResident_ = wasResident;
      } else if (std::holds_alternative<rt::Allocate>(instruction)) {
        settleWait(kToSize);
      } else if (const auto* launch = std::get_if<rt::Launch>(&instruction)) {
        settleWait(kToSize);
        running_ = &*std::ranges::find_if(report_.steps,
                                          [&](const Step& s) { return launch->kernel - s.firstKernel < s.kernels; });
        running_->repeated |= repeats;
      } else if (const auto* read = std::get_if<rt::Read>(&instruction); read && !read->isOptional && running_) {
        const bool polls = read->slot == rt::kFailureSlot;
        running_->waits.emplace_back(polls ? "once in many rounds, to see whether a check has failed"
                                           : "to learn a value");
        if (!polls) unsettled_ = running_;
        running_ = nullptr;
      } else if (const auto* deliver = std::get_if<rt::Deliver>(&instruction); deliver && running_) {
        if (plan_.outputs[deliver->output].name.empty()) running_->waits.emplace_back("to print");
        running_ = nullptr;
      }
    }
  }

 private:
  static constexpr const char* kToDecide = "to decide what runs next";
  static constexpr const char* kToSize = "to learn a length";
  static constexpr const char* kIfLong = ", except in short rounds, which stay on the device";

  /// A wait serves whichever comes first after it.
  void settleWait(const std::string& purpose) {
    if (Step* step = std::exchange(unsettled_, nullptr))
      step->waits.back() = purpose + (isResident_ && step->repeated ? kIfLong : "");
  }

  const rt::Plan& plan_;
  Report& report_;
  bool isResident_ = false;
  Step* running_ = nullptr;    ///< The latest, until the host has waited for it.
  Step* unsettled_ = nullptr;  ///< The one whose last wait has no better purpose yet.
};

}  // namespace

Report makeReport(ir::Module& module, plan::Target& target, bool fused) {
  Recorder recorder(module, target);
  const rt::Plan plan = plan::makePlan(module, recorder);
  noteObstacles(module, {{}, module.body, {}}, recorder, fused);
  HostWork(plan, recorder.report).note(rt::Plan::kMain, false);
  return std::move(recorder.report);
}

}  // namespace pipec::explain
