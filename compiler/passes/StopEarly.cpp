// Finds the filters of which only the first items are wanted, as before a `take`.
#include <algorithm>
#include <unordered_map>

#include "compiler/ir/Monoid.h"
#include "compiler/ir/Phases.h"
#include "compiler/passes/Passes.h"

namespace pipec::passes {
namespace {

using namespace ir;

/// The count of a pass that does nothing but pack items, and may skip some without hiding a failure.
Value countOfFilter(const Module& module, const Stmt& stmt) {
  const auto* pass = stmt.as<Pass>();
  if (!pass || pass->team || stmt.effects.fails || std::ranges::count_if(pass->body.body, &Stmt::is<Combine>) != 1)
    return {};
  const Stmt& count = **std::ranges::find_if(pass->body.body, &Stmt::is<Combine>);
  const auto packs = [&](const Stmt* inner) {
    const auto* store = inner->as<Store>();
    return !inner->positional || inner == &count ||
           (store && !store->into && !store->slots && store->index == count.results[0]);
  };
  const auto total = std::ranges::find(pass->body.results, count.results.back());
  if (!isCount(module, *count.as<Combine>()) || !std::ranges::all_of(pass->body.body, packs) ||
      total == pass->body.results.end() || phasesOf(pass->body).scans.empty())
    return {};
  return stmt.results[total - pass->body.results.begin()];
}

class Stopper {
 public:
  explicit Stopper(Module& module) : m_(module) {}

  Block run(const Region& region) {
    Block block = region.body;
    std::unordered_map<Value, Block> users;
    for (const Stmt* stmt : block) {
      for (const Value input : stmt->inputs) users[input].push_back(stmt);
    }
    for (auto place = block.begin(); place != block.end(); ++place) {
      const Value count = countOfFilter(m_, **place);
      if (count && users[count].size() == 1 && !llvm::is_contained(region.results, count)) {
        place = limit(place, block.end(), count, *users[count][0]);
      } else if ((*place)->effects.passes && !isSweep(**place)) {
        Node node = (*place)->node;
        for (Region* inner : partsOf(node).regions) inner->body = run(*inner);
        *place = m_.add(std::move(node), (*place)->results);
      }
    }
    return block;
  }

 private:
  /// Moves the code for the limit before the pass, and gives the pass's new place.
  Block::iterator limit(Block::iterator pass, Block::iterator end, Value count, const Stmt& user) {
    const Values* operands = user.is<Compute>() ? m_.operandsOf(user.results[0], Op::Min) : nullptr;
    if (!operands) return pass;
    const Value enough = (*operands)[operands->front() == count ? 1 : 0];
    const Block code = neededFor({pass, end}, {enough}, [](const Stmt&) { return false; });
    if (!std::ranges::all_of(code, [](const Stmt* stmt) { return stmt->is<Compute>() || inputOf(*stmt); })) return pass;
    Pass node = *(*pass)->as<Pass>();
    node.enough = enough;
    *pass = m_.add(std::move(node), (*pass)->results);
    for (const Stmt* stmt : code) {
      const auto own = std::find(pass, end, stmt);
      pass = std::rotate(pass, own, own + 1);
    }
    return pass;
  }

  Module& m_;
};

}  // namespace

void stopFiltersEarly(Module& module) { module.body = Stopper(module).run({{}, module.body, {}}); }

}  // namespace pipec::passes
