// An arrival is like a failure: the first one counts, and nothing after it matters. So it is caught as one.
#include "compiler/passes/Reach.h"

#include <algorithm>

#include "compiler/passes/Failures.h"
#include "compiler/passes/Passes.h"
#include "compiler/passes/Work.h"

namespace pipec::passes {
namespace {

using namespace ir;

/// No check of a script has this site. It is the greatest, so that no position's failure hides another's arrival.
constexpr uint32_t kArrival = UINT32_MAX;

/// The first statement of the path, cut short where it can be. A loop cannot, since a later round may be the first to
/// arrive.
const Stmt* cutShort(Module& module, std::span<const Place> path) {
  const Stmt* stmt = path[0].stmt;
  if (path.size() == 1) return stmt;
  if (stmt->is<Loop>() || stmt->is<Combine>()) {
    return std::ranges::any_of(path, &Stmt::is<Map>, &Place::stmt) ? nullptr : stmt;
  }
  const std::optional<Region> inner = codeLeadingTo(module, path.subspan(1));
  if (!inner) return nullptr;
  if (const auto* branch = stmt->as<If>()) {
    If cut{branch->condition, {}, {}};
    (path[1].region == &branch->then ? cut.then : cut.otherwise) = *inner;
    return module.add(std::move(cut), {});
  }
  const bool runs = stmt->is<Pass>() || (stmt->is<Map>() && isBounded(module, stmt->operands[0], *stmt->regions[0]));
  return runs ? module.add(Pass{stmt->operands[0], *inner}, {}) : nullptr;
}

}  // namespace

std::optional<Region> codeLeadingTo(Module& module, std::span<const Place> path) {
  const Stmt* last = cutShort(module, path);
  if (!last) return std::nullopt;
  const Region& region = *path[0].region;
  const Block before(region.body.begin(), std::ranges::find(region.body, path[0].stmt));
  // A check may be what keeps the script from getting further.
  const auto checks = [](const Stmt& stmt) { return stmt.effects.fails && !stmt.effects.passes && !stmt.positional; };
  Block needed = neededFor(before, path.size() == 1 ? Values{} : last->inputs, checks);
  needed.push_back(last);
  return Region{region.params, std::move(needed), {}};
}

void markArrival(Builder& builder) { builder.emit(Check{builder.boolean(false), kArrival, {}}); }

Value arrives(Builder& builder, Value length, const Region& marked) {
  bool isMarked = false;
  walk(marked.body, [&](const Stmt& stmt) { isMarked |= stmt.is<Check>() && stmt.as<Check>()->site == kArrival; });
  if (!isMarked) return builder.boolean(false);
  const Failures failures(builder, marked.body);
  if (!failures.canBeCaught()) return {};
  const Region whole = builder.region([&] { return builder.emit(Pass{length, marked}); });
  return failures.isAt(failures.apply(whole, {}).failure, kArrival);
}

}  // namespace pipec::passes
