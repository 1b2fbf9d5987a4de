#include "compiler/passes/Work.h"

#include <algorithm>

#include "compiler/ir/Linear.h"
#include "compiler/ir/Tuning.h"
#include "compiler/passes/Passes.h"

namespace pipec::passes {
namespace {

using namespace ir;

void addVarying(const Region& region, ValueSet& varying) {
  varying.add(region.params);
  for (const Stmt* stmt : region.body) {
    if (!stmt->positional && !varying.hasAnyOf(stmt->inputs)) continue;
    for (const Region* inner : stmt->regions) addVarying(*inner, varying);
    varying.add(stmt->results);
  }
}

int64_t workOf(const Module& module, const Block& block, const ValueSet& varying) {
  int64_t work = 0;
  for (const Stmt* stmt : block) work = std::min(work + passes::workOf(module, *stmt, varying), kLooping);
  return work;
}

/// Whether the index grows with the position, perhaps by a stride that is known only at run time.
bool steps(const Module& module, Value index, Value position) {
  const auto termsOf = [&](Value sum) {
    return linearize(module, sum, [&](Value term) { return term > position; }).factors;
  };
  const auto hasPosition = [&](Value sum) { return termsOf(sum).contains(position); };
  return std::ranges::any_of(termsOf(index), [&](const auto& term) {
    const Values* factors = module.operandsOf(term.first, Op::Mul);
    return term.first == position || (factors && std::ranges::any_of(*factors, hasPosition));
  });
}

bool stepsThroughBuffer(const Module& module, const Block& block, Value position) {
  return std::ranges::any_of(block, [&](const Stmt* stmt) {
    if (const auto* load = stmt->as<Load>()) return steps(module, load->index, position);
    const auto walks = [&](const Region* region) { return stepsThroughBuffer(module, region->body, position); };
    return !stmt->regions.empty() && std::ranges::all_of(stmt->regions, walks);
  });
}

/// Whether a length follows from those of inputs. It gives up after so many `visits`.
bool isStoredLength(const Module& module, Value length, int& visits) {
  if (module.boundsOf(length).most <= tuning::kLongestStoredUnbounded) return true;
  if (--visits < 0) return false;
  const auto isStored = [&](Value part) { return isStoredLength(module, part, visits); };
  if (const auto* input = module.definedBy<Input>(length)) return input->longest.has_value();
  if (const Values* terms = module.operandsOf(length, Op::Sub)) {
    return module.boundsOf((*terms)[1]).isNatural() && isStored((*terms)[0]);
  }
  const std::optional<Ceiling> ceiling = ceilingOf(module, length);
  if (!ceiling) return false;
  return ceiling->op == Op::Min ? isStored(ceiling->left) || isStored(ceiling->right)
                                : isStored(ceiling->left) && isStored(ceiling->right);
}

}  // namespace

ValueSet varyingIn(const Region& region) {
  ValueSet varying;
  addVarying(region, varying);
  return varying;
}

int64_t workOf(const Module& module, const Stmt& stmt, const ValueSet& varying) {
  if (stmt.is<Map>() || (!stmt.positional && !varying.hasAnyOf(stmt.inputs))) return 0;
  if (stmt.is<Loop>() || stmt.is<Sort>() || stmt.is<Claim>()) return kLooping;
  if (!stmt.effects.passes && !stmt.effects.loops) return stmt.cost;
  int64_t work = 0;
  for (const Region* region : stmt.regions) work += workOf(module, region->body, varying);
  const int64_t rounds = stmt.is<Pass>() ? std::max<int64_t>(module.boundsOf(stmt.as<Pass>()->length).most, 0) : 1;
  return rounds > tuning::kShortRow ? kLooping : std::min(rounds * work, kLooping);
}

int64_t workOf(const Module& module, const Region& body) { return workOf(module, body.body, varyingIn(body)); }

bool isBounded(const Module& module, Value length, const Region& body) {
  int visits = tuning::kMostTermsOfLength;
  return isStoredLength(module, length, visits) || stepsThroughBuffer(module, body.body, body.params[0]);
}

bool endsSoon(const Module& module, const Block& block) {
  bool ends = !effectsOf(block).loops;
  walk(block, [&](const Stmt& stmt) {
    if (const auto* pass = stmt.as<Pass>()) ends = ends && isBounded(module, pass->length, pass->body);
  });
  return ends;
}

Values withoutInvariants(Builder& builder, Region& body, const Values& values) {
  ValueSet staying(body.params);
  for (const Stmt* stmt : body.body) {
    if (stmt->positional || !stmt->effects.speculatable() || staying.hasAnyOf(stmt->inputs)) staying.add(stmt->results);
  }
  Values varying, invariant;
  for (const Value value : values) (staying.has(value) ? varying : invariant).push_back(value);
  const Block moved = neededFor(body.body, invariant, [](const Stmt&) { return false; });
  builder.splice(moved);
  const llvm::SmallDenseSet<const Stmt*, 16> gone(moved.begin(), moved.end());
  std::erase_if(body.body, [&](const Stmt* stmt) { return gone.contains(stmt); });
  return varying;
}

}  // namespace pipec::passes
