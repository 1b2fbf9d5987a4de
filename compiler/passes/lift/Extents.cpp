#include "compiler/passes/lift/Extents.h"

#include "compiler/ir/Monoid.h"
#include "compiler/ir/Tuning.h"
#include "compiler/ir/ValueSet.h"
#include "compiler/limits/Budget.h"

namespace pipec::passes::lift {

using namespace ir;

Block lightPartOf(const Region& body) {
  Block light;
  ValueSet heavy;
  for (const Stmt* stmt : body.body) {
    const bool isHeavy = stmt->positional || stmt->effects.passes || heavy.hasAnyOf(stmt->inputs);
    isHeavy ? heavy.add(stmt->results) : light.push_back(stmt);
  }
  return light;
}

Extents::Extents(Builder& builder, Value rows, const Region& body)
    : b_(builder),
      whole_(builder, rows, body.params[0], body.body),
      light_(builder, rows, body.params[0], lightPartOf(body)),
      balanced_{&builder, builder.boolean(true)} {}

std::optional<Extent> Extents::of(Value length) {
  const std::optional<Extent> known = find(length, false);
  return known ? known : find(length, true);
}

std::optional<Extent> Extents::find(Value length, bool mayMeasure) {
  limits::spend(limits::cost::kObject);
  if (!whole_.defines(length)) return Extent{{&b_, length}, {&b_, length}};
  if (mayMeasure && light_.defines(length)) return measure(length);
  return derive(length, mayMeasure);
}

std::optional<Extent> Extents::derive(Value length, bool mayMeasure) {
  const Module& m = b_.module();
  if (const auto* pass = m.definedBy<Pass>(length)) {
    const auto* combine = m.definedBy<Combine>(m.originOf(length));
    const bool counts = combine && isCount(m, *combine) && m.constantOf(combine->initial[0]) == 0;
    return counts ? find(pass->length, mayMeasure) : std::nullopt;
  }
  const std::optional<Ceiling> ceiling = ceilingOf(m, length);
  if (!ceiling) return std::nullopt;
  const std::optional<Extent> left = find(ceiling->left, mayMeasure);
  const std::optional<Extent> right = find(ceiling->right, mayMeasure);
  if (!left || !right) return ceiling->op != Op::Min ? std::nullopt : left ? left : right;
  const Op op = ceiling->op == Op::Select ? Op::Max : ceiling->op;
  return Extent{left->most.with(op, right->most), left->usual.with(op, right->usual)};
}

Extent Extents::measure(Value length) {
  if (const auto found = measured_.find(length); found != measured_.end()) return found->second;
  const Values totals = light_.pass([&](ViewReader& row) {
    return join(combineBy(b_, Op::Add, row.mapped(length)).total, combineBy(b_, Op::Max, row.mapped(length)).total);
  });
  const Term total{&b_, totals[0]};
  const Extent extent{max(total.like(totals[1]), 0), groupsOf(total, max(total.like(light_.rows()), 1))};
  const Term unevenness = max(total / tuning::kItemsPerUnevenness, tuning::kMostUneven);
  balanced_ = balanced_ & atMost(extent.most / unevenness, extent.usual);
  return measured_[length] = extent;
}

}  // namespace pipec::passes::lift
