#include "compiler/passes/groups/Ranks.h"

#include <algorithm>
#include <set>

namespace pipec::passes::groups {

using namespace ir;

bool onlyOrders(const Region& op, std::span<const size_t> fields) {
  const size_t width = op.results.size();
  std::set<Value> positions;
  for (const size_t field : fields) positions.insert({op.params[field], op.params[width + field]});
  const auto isPosition = [&](Value value) { return positions.contains(value); };

  for (const Stmt* stmt : op.body) {
    if (std::ranges::none_of(stmt->inputs, isPosition)) continue;
    const auto* compute = stmt->as<Compute>();
    if (!compute) return false;
    const bool picks = compute->op == Op::Select || compute->op == Op::Min || compute->op == Op::Max;
    if (!picks && !isComparison(compute->op)) return false;
    if (!std::ranges::all_of(std::span(compute->operands).last(2), isPosition)) return false;
    if (picks) positions.insert(stmt->results[0]);
  }
  for (size_t field = 0; field < width; ++field) {
    if (isPosition(op.results[field]) != (std::ranges::count(fields, field) > 0)) return false;
  }
  return true;
}

Values combineRanked(Builder& builder, const Operator& op, std::span<const size_t> fields, const Values& earlier,
                     const Values& later) {
  const Values left(earlier.begin() + 1, earlier.end());
  Values right(later.begin() + 1, later.end());
  // The identity's positions belong to no item, and must stay as they are.
  const Value shift = builder.select(builder.compute(Op::Eq, {later[0], builder.integer(0)}), later[0], earlier[0]);
  for (const size_t field : fields) {
    right[field] =
        builder.compute(Op::Add, {right[field], builder.cast(builder.module().scalarOf(right[field]), shift)});
  }
  const Value count = builder.compute(Op::Add, {earlier[0], later[0]});
  return join({count}, op(join(left, right)));
}

}  // namespace pipec::passes::groups
