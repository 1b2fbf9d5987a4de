#include "compiler/plan/Updates.h"

#include <algorithm>

#include "compiler/ir/ValueSet.h"

namespace pipec::plan {
namespace {

bool reads(const ir::Stmt& stmt, ir::Value value) { return llvm::is_contained(stmt.inputs, value); }

/// Any other pass may come to a position twice.
bool isItemWise(const ir::Pass& pass) {
  return !ir::effectsOf(pass.body.body).passes && std::ranges::all_of(pass.body.body, [&](const ir::Stmt* stmt) {
    const auto* store = stmt->as<ir::Store>();
    return !stmt->positional || (store && store->index == pass.body.params[0] && !store->into && !store->slots);
  });
}

bool readsOnlyOwnItem(const ir::Pass& pass, ir::Value input) {
  bool holds = true;
  ir::walk(pass.body.body, [&](const ir::Stmt& stmt) {
    const auto* load = stmt.as<ir::Load>();
    holds &= !llvm::is_contained(stmt.operands, input) || (load && load->index == pass.body.params[0]);
    for (const ir::Region* region : stmt.regions) holds &= !llvm::is_contained(region->results, input);
  });
  return holds;
}

/// Kernels take their inputs to be constant, so nothing but the flow of the item keeps its load ahead of the store.
bool flowsOnlyThrough(const ir::Pass& pass, ir::Value input, const ir::Store& store) {
  ir::ValueSet around;
  around.add(input);
  for (const ir::Stmt* stmt : pass.body.body) {
    if (std::ranges::none_of(stmt->inputs, [&](ir::Value v) { return v != store.item && around.has(v); })) continue;
    if (stmt->positional) return false;
    around.add(stmt->results);
  }
  return true;
}

/// Scalar code may be put off until a later kernel needs it, but a pass runs in its turn.
bool isLastToRead(const ir::Block& block, const ir::Stmt* pass, ir::Value input) {
  bool isBefore = true;
  return std::ranges::all_of(block, [&](const ir::Stmt* stmt) {
    isBefore &= stmt != pass;
    return stmt == pass || !reads(*stmt, input) || (isBefore && stmt->is<ir::Pass>());
  });
}

/// Whether the test holds for the instruction, or for one inside it.
bool involves(const rt::Plan& plan, const rt::Instruction& instruction,
              llvm::function_ref<bool(const rt::Instruction&)> test) {
  const auto isIn = [&](rt::Body body) {
    return std::ranges::any_of(plan[body], [&](const rt::Instruction& inner) { return involves(plan, inner, test); });
  };
  if (const auto* branch = std::get_if<rt::If>(&instruction)) return isIn(branch->then) || isIn(branch->otherwise);
  if (const auto* loop = std::get_if<rt::Loop>(&instruction)) return isIn(loop->body);
  return test(instruction);
}

bool isWrittenAfterAllChecks(const rt::Plan& plan, rt::Buffer buffer) {
  const rt::Argument address = rt::BufferField{rt::BufferField::Kind::Address, buffer};
  const auto writes = [&](const rt::Instruction& instruction) {
    const auto* launch = std::get_if<rt::Launch>(&instruction);
    return launch && llvm::is_contained(launch->arguments, address);
  };
  const auto checks = [](const rt::Instruction& instruction) {
    return std::holds_alternative<rt::Require>(instruction);
  };
  bool isWritten = false;
  return std::ranges::none_of(plan[rt::Plan::kMain], [&](const rt::Instruction& instruction) {
    isWritten = isWritten || involves(plan, instruction, writes);
    return isWritten && involves(plan, instruction, checks);
  });
}

}  // namespace

std::vector<rt::Update> findUpdates(Context& context) {
  const ir::Module& module = context.module;
  const rt::Plan& plan = context.out.plan;
  if (ir::effectsOf(module.body).loops || std::ranges::any_of(plan.kernels, &rt::Kernel::mayFail)) return {};
  std::vector<rt::Update> updates;
  for (const ir::Stmt* reader : module.body) {
    const auto* output = reader->as<ir::Output>();
    if (!output || module.outputs[output->output].name.empty()) continue;
    for (const ir::Value column : output->leaves) {
      const ir::Stmt* stmt = module.definitionOf(column);
      const auto* pass = module.definedBy<ir::Pass>(column);
      if (!pass || !isItemWise(*pass)) continue;
      const ir::Store& store = *module.definedBy<ir::Store>(module.originOf(column));
      const rt::Buffer result = context.homes.bufferOf(column);
      for (const ir::Value input : stmt->inputs) {
        if (module.definedBy<ir::Input>(input) && module.typeOf(input).stored && readsOnlyOwnItem(*pass, input) &&
            flowsOnlyThrough(*pass, input, store) && isLastToRead(module.body, stmt, input) &&
            isWrittenAfterAllChecks(plan, result)) {
          updates.push_back({result, context.homes.bufferOf(input)});
        }
      }
    }
  }
  return updates;
}

}  // namespace pipec::plan
