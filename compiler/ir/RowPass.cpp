#include "compiler/ir/RowPass.h"

#include <algorithm>

namespace pipec::ir {
namespace {

void addSharedPasses(Block& shared, const Stmt& stmt) {
  if (stmt.is<Pass>() && stmt.as<Pass>()->sharing) shared.push_back(&stmt);
  if (!stmt.effects.passes || (!stmt.is<If>() && !stmt.is<Loop>())) return;
  for (const Region* region : stmt.regions) {
    for (const Stmt* inner : region->body) addSharedPasses(shared, *inner);
  }
}

}  // namespace

Block sharedPassesOf(const Region& body) {
  Block shared;
  for (const Stmt* stmt : body.body) addSharedPasses(shared, *stmt);
  return shared;
}

bool holdsSharedPass(const Stmt& stmt) {
  Block shared;
  addSharedPasses(shared, stmt);
  return !shared.empty();
}

bool expandsRows(const Pass& rows) {
  const Block shared = sharedPassesOf(rows.body);
  return !rows.team && !shared.empty() && std::ranges::any_of(shared[0]->regions[0]->body, &Stmt::is<Store>);
}

bool onlyStores(const Region& body) {
  return std::ranges::all_of(body.body, [](const Stmt* stmt) { return !stmt->positional || stmt->is<Store>(); });
}

Value capacityOf(const Module& module, const Pass& pass, Value yielded) {
  if (const auto* accumulate = module.definedBy<Accumulate>(yielded)) return accumulate->slots;
  const Value slots = module.definedBy<Store>(yielded)->slots;
  return slots ? slots : pass.length;
}

}  // namespace pipec::ir
