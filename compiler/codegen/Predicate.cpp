#include "compiler/codegen/Predicate.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <set>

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

}  // namespace

Predicate::Predicate(const ir::Module& module, const ir::Region& passBody) {
  const Conditions common = commonGuards(module, passBody);
  guards.assign(common.begin(), common.end());
  ir::ValueSet needed(guards);
  statements = sourcesOf(passBody.body, needed);
  for (const ir::Stmt* stmt : passBody.body) {
    if (!isIdleWithout(module, passBody, *stmt, common)) unguarded.push_back(stmt);
  }
}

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

}  // namespace pipec::codegen
