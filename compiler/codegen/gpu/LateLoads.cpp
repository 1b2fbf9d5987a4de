#include "compiler/codegen/gpu/LateLoads.h"

#include <algorithm>
#include <ranges>

#include "compiler/ir/ValueSet.h"

namespace pipec::codegen {
namespace {

using Conditions = std::set<ir::Value>;

/// The condition, and all those that the body makes it an `and` of.
Conditions impliedBy(const ir::Module& module, const ir::Region& body, ir::Value condition) {
  Conditions implied;
  for (ir::Values pending = {condition}; !pending.empty();) {
    const ir::Value next = pending.pop_back_val();
    const bool isOwn = llvm::is_contained(body.body, module.definitionOf(next));
    const ir::Values* parts = isOwn ? module.operandsOf(next, ir::Op::And) : nullptr;
    if (!module.constantOf(next) && implied.insert(next).second && parts) llvm::append_range(pending, *parts);
  }
  return implied;
}

ir::Value guardOf(const ir::Stmt& stmt) {
  ir::Node node = stmt.node;
  return *ir::guardOf(node);
}

Conditions commonGuards(const ir::Module& module, const ir::Region& body) {
  std::optional<Conditions> common;
  for (const ir::Stmt* stmt : body.body | std::views::filter(&ir::Stmt::positional)) {
    const Conditions own = impliedBy(module, body, guardOf(*stmt));
    if (!common) common = own;
    std::erase_if(*common, [&](ir::Value condition) { return !own.contains(condition); });
  }
  return common.value_or(Conditions{});
}

/// Whether the statement has no effect where one of the guards is false.
bool isIdleWithout(const ir::Module& module, const ir::Region& body, const ir::Stmt& stmt, const Conditions& guards) {
  const auto impliesAll = [&](ir::Value condition) {
    return std::ranges::includes(impliedBy(module, body, condition), guards);
  };
  if (stmt.positional || stmt.effects.speculatable()) return true;
  if (const auto* branch = stmt.as<ir::If>()) return branch->otherwise.body.empty() && impliesAll(branch->condition);
  const ir::Values* either = stmt.is<ir::Check>() ? module.operandsOf(stmt.operands[0], ir::Op::Or) : nullptr;
  return either && std::ranges::any_of(*either, [&](ir::Value excuse) {
           const ir::Values* negated = module.operandsOf(excuse, ir::Op::Xor);
           return negated && module.constantOf(negated->back()) == 1 && impliesAll(negated->front());
         });
}

/// The statements that compute the values, which it adds to along the way.
ir::Block sourcesOf(const ir::Block& block, ir::ValueSet& values) {
  ir::Block sources;
  for (const ir::Stmt* stmt : block | std::views::reverse) {
    if (!values.hasAnyOf(stmt->results)) continue;
    values.add(stmt->inputs);
    sources.push_back(stmt);
  }
  std::ranges::reverse(sources);
  return sources;
}

}  // namespace

std::optional<LateLoads> LateLoads::of(const ir::Module& module, const ir::Region& body, const Interior& interior) {
  const Conditions guards = commonGuards(module, body);
  LateLoads late{.guards = {guards.begin(), guards.end()}, .predicate = {}, .streams = {}};
  ir::ValueSet early(late.guards);
  late.predicate = sourcesOf(body.body, early);
  // A predicate with checks would overtake those before it.
  const auto isPlain = [](const ir::Stmt* stmt) { return !stmt->positional && stmt->effects.speculatable(); };
  if (!std::ranges::all_of(late.predicate, isPlain) || !ir::effectsOf(late.predicate).loads) return std::nullopt;

  for (const ir::Stmt* stmt : body.body) {
    if (!isIdleWithout(module, body, *stmt, guards)) early.add(stmt->inputs);
  }
  sourcesOf(body.body, early);
  for (const auto [i, stream] : llvm::enumerate(interior.streams)) {
    if (std::ranges::none_of(stream.resultsByOffset, [&](const auto& load) { return early.has(load.second); }))
      late.streams.insert(i);
  }
  return late.streams.empty() ? std::nullopt : std::optional(std::move(late));
}

}  // namespace pipec::codegen
