#include "compiler/ir/Monoid.h"

#include <algorithm>
#include <limits>

#include "compiler/ir/Rewriter.h"

namespace pipec::ir {
namespace {

std::optional<Word> identityOf(Op op, Scalar type) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Word ones = type == Scalar::Bool ? 1 : ~Word{0};
  const Word signBit = isSigned(type) ? Word{1} << (8 * bytesOf(type) - 1) : 0;
  switch (op) {
    case Op::Add: return isFloat(type) ? encodeFloat(type, -0.0) : 0;
    case Op::Mul: return isFloat(type) ? encodeFloat(type, 1) : 1;
    case Op::Min: return isFloat(type) ? encodeFloat(type, kInfinity) : ones ^ signBit;
    case Op::Max: return isFloat(type) ? encodeFloat(type, -kInfinity) : signBit;
    case Op::And: return ones;
    case Op::Or:
    case Op::Xor: return 0;
    default: return std::nullopt;
  }
}

/// The operation with an identity that gives a field of the result from that field of both operands, if any.
std::optional<Op> fieldOperator(const Module& module, const Region& op, size_t field) {
  const auto* compute = module.definedBy<Compute>(op.results[field]);
  const Values operands = {op.params[field], op.params[op.results.size() + field]};
  if (!compute || !std::ranges::is_permutation(compute->operands, operands)) return std::nullopt;
  return identityOf(compute->op, compute->type) ? std::optional(compute->op) : std::nullopt;
}

States combineField(Builder& b, Op op, Value item, Value guard) {
  const Scalar type = b.module().scalarOf(item);
  const bool rounds = isFloat(type) && (op == Op::Add || op == Op::Mul);
  const Value identity = b.module().constant(type, identityOf(op, type).value_or(0));
  Region region = b.region({{type}, {type}}, [&](const Values& params) { return Values{b.compute(op, params)}; });
  return statesOf(
      b.emit(Combine{rounds ? Algebra::Commutative : Algebra::Exact, {identity}, {item}, guard, std::move(region)}));
}

std::optional<Partials> combineByField(Builder& b, const Values& items, const Region& op) {
  if (effectsOf(op.body).fails) return std::nullopt;
  std::vector<Op> ops;
  for (size_t field = 0; field < items.size(); ++field) {
    const auto found = fieldOperator(b.module(), op, field);
    if (!found) return std::nullopt;
    ops.push_back(*found);
  }
  const Value yes = b.boolean(true);
  Partials partials{{yes, {}}, {yes, {}}, {yes, {}}};
  for (size_t field = 0; field < items.size(); ++field) {
    const States states = combineField(b, ops[field], items[field], yes);
    partials.before.values.push_back(states.before[0]);
    partials.after.values.push_back(states.after[0]);
    partials.total.values.push_back(states.total[0]);
  }
  return partials;
}

Partial unpack(std::span<const Value> state) { return {state[0], {state.begin() + 1, state.end()}}; }

}  // namespace

Partials combine(Builder& builder, const Values& items, const Region& op, Algebra algebra) {
  if (std::optional<Partials> partials = combineByField(builder, items, op)) return *std::move(partials);

  Module& module = builder.module();
  const Value yes = builder.boolean(true);
  const Values flagged = join({yes}, items);
  Values nothing;
  for (const Type type : module.typesOf(flagged)) nothing.push_back(module.zero(type));

  Region flaggedOp = builder.region(module.typesOf(join(flagged, flagged)), [&](const Values& params) {
    const Partial left = unpack(std::span(params).first(flagged.size()));
    const Partial right = unpack(std::span(params).last(flagged.size()));
    const Values values = builder.branch(
        builder.compute(Op::And, {left.present, right.present}),
        [&] { return apply(builder, op, join(left.values, right.values)); },
        [&] { return builder.select(left.present, left.values, right.values); });
    return join({builder.compute(Op::Or, {left.present, right.present})}, values);
  });
  const States states = statesOf(builder.emit(Combine{algebra, nothing, flagged, yes, std::move(flaggedOp)}));
  Partial after = unpack(states.after);
  after.present = yes;
  return {unpack(states.before), after, unpack(states.total)};
}

Values prepend(Builder& builder, const Values& init, const Partial& partial, const Region& op) {
  return builder.branch(
      partial.present, [&] { return apply(builder, op, join(init, partial.values)); }, [&] { return init; });
}

States count(Builder& builder, Value guard) { return combineField(builder, Op::Add, builder.integer(1), guard); }

bool isCount(const Module& module, const Combine& combine) {
  return simpleOperator(module, combine) == Op::Add && module.scalarOf(combine.items[0]) == Scalar::I64 &&
         module.constantOf(combine.items[0]) == 1;
}

std::optional<Op> simpleOperator(const Module& module, const Combine& combine) {
  if (combine.algebra == Algebra::Sequential || combine.items.size() != 1 || combine.op.body.size() != 1) {
    return std::nullopt;
  }
  return fieldOperator(module, combine.op, 0);
}

}  // namespace pipec::ir
