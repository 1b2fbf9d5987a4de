#include "compiler/passes/lift/RowChains.h"

#include <algorithm>
#include <unordered_map>

#include "compiler/ir/RowPass.h"
#include "compiler/ir/Tuning.h"
#include "compiler/passes/lift/Lift.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

bool readsRowByRow(const Module& module, const Stmt& reader, const Stmt& map) {
  if (reader.is<Flatten>()) return true;
  if ((!reader.is<Map>() && !reader.is<Pass>()) || reader.operands[0] != map.operands[0]) return false;
  const Region& body = *reader.regions[0];
  const auto isOwn = [&](Value value) { return module.definitionOf(value) == &map; };
  return std::ranges::none_of(body.results, isOwn) && std::ranges::all_of(body.body, [&](const Stmt* stmt) {
           return std::ranges::none_of(stmt->inputs, isOwn) ||
                  (stmt->is<At>() && stmt->as<At>()->index == body.params[0]);
         });
}

/// A reader of totals that has no loop of its own gains nothing by taking their passes.
bool goesOverRows(const Stmt& reader) {
  return reader.is<Flatten>() || holds<Map>(reader.regions[0]->body) || holds<Pass>(reader.regions[0]->body);
}

}  // namespace

RowChains::RowChains(const Module& module) : module_(module) { scan({{}, module.body, {}}); }

void RowChains::scan(const Region& region) {
  // Null for a map with several readers.
  std::unordered_map<const Stmt*, const Stmt*> readerOf;
  for (const Stmt* stmt : region.body) {
    for (const Value input : stmt->inputs) {
      const auto [entry, isFirst] = readerOf.emplace(module_.definitionOf(input), stmt);
      if (entry->second != stmt) entry->second = nullptr;
    }
    if (stmt->is<Pass>()) noteStores(*stmt->as<Pass>());
    if (!stmt->is<If>() && !stmt->is<Loop>()) continue;
    for (const Region* inner : stmt->regions) scan(*inner);
  }
  for (const Value result : region.results) readerOf[module_.definitionOf(result)] = nullptr;

  std::unordered_map<const Stmt*, int> linksBehind;
  for (const Stmt* stmt : region.body) {
    const Stmt* reader = stmt->is<Map>() ? readerOf[stmt] : nullptr;
    if (!reader || !(takesPasses(*stmt) || effectsOf(stmt->regions[0]->body).passes)) continue;
    if (linksBehind[stmt] == tuning::kMostLinksToCopy || hasFewRows(module_, *stmt->as<Map>())) continue;
    if (!readsRowByRow(module_, *reader, *stmt) || !goesOverRows(*reader)) continue;
    givers_.insert(stmt);
    takers_.insert(reader);
    linksBehind[reader] = std::max(linksBehind[reader], linksBehind[stmt] + 1);
  }
}

void RowChains::noteStores(const Pass& pass) {
  const auto isDense = [&](const Stmt* stmt) {
    return stmt->is<Store>() && stmt->as<Store>()->index == pass.body.params[0];
  };
  if (!onlyStores(pass.body) || std::ranges::none_of(pass.body.body, isDense)) return;
  // The views that it reads at its own position, and those that they read so.
  for (std::vector bodies{&pass.body}; !bodies.empty();) {
    const Region& body = *bodies.back();
    bodies.pop_back();
    for (const Stmt* stmt : body.body) {
      const auto* at = stmt->as<At>();
      const Stmt* source = at && at->index == body.params[0] ? module_.definitionOf(at->view) : nullptr;
      if (!source) continue;
      if (source->is<Flatten>() && source->results[0] == pass.length) stored_.insert(source);
      if (source->is<Map>() && source->operands[0] == pass.length && visited_.insert(source).second)
        bodies.push_back(source->regions[0]);
    }
  }
}

}  // namespace pipec::passes::lift
