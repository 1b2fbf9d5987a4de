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

std::optional<Op> soleOperator(const Module& module, const Region& op) {
  return op.results.size() == 1 && op.body.size() == 1 ? fieldOperator(module, op, 0) : std::nullopt;
}

/// An operator with an identity, as the nodes take it.
struct Monoid {
  Algebra algebra;
  Values identity;
  Region op;
};

Monoid monoidOf(Builder& b, Op op, Scalar type) {
  const bool rounds = isFloat(type) && (op == Op::Add || op == Op::Mul);
  return {rounds ? Algebra::Commutative : Algebra::Exact,
          {b.module().constant(type, identityOf(op, type).value_or(0))},
          b.operatorRegion({{type}, {type}}, [&](const Values& params) { return Values{b.compute(op, params)}; })};
}

/// The operation on each field, if the operator works field by field with known identities.
std::optional<std::vector<Op>> fieldOperators(const Module& module, const Region& op) {
  if (effectsOf(op.body).fails) return std::nullopt;
  std::vector<Op> ops;
  for (size_t field = 0; field < op.results.size(); ++field) {
    const auto found = fieldOperator(module, op, field);
    if (!found) return std::nullopt;
    ops.push_back(*found);
  }
  return ops;
}

Partial unpack(std::span<const Value> state) { return {state[0], {state.begin() + 1, state.end()}}; }

/// The operator on states that start with a flag, which is false in the identity.
Monoid withFlag(Builder& b, const Region& op, Algebra algebra) {
  Module& module = b.module();
  Values nothing = {b.boolean(false)};
  for (const Type type : module.typesOf(op.results)) nothing.push_back(module.zero(type));
  Region flagged = b.operatorRegion(module.typesOf(join(nothing, nothing)), [&](const Values& params) {
    const Partial left = unpack(std::span(params).first(nothing.size()));
    const Partial right = unpack(std::span(params).last(nothing.size()));
    const Values values = b.branch(
        b.compute(Op::And, {left.present, right.present}),
        [&] { return apply(b, op, join(left.values, right.values)); },
        [&] { return b.select(left.present, left.values, right.values); });
    return join({b.compute(Op::Or, {left.present, right.present})}, values);
  });
  return {algebra, nothing, std::move(flagged)};
}

/// The operator on states that start with a flag: whether they hold the head of a run, and so ignore what precedes.
Monoid withHeadFlag(Builder& b, const Region& op, const std::vector<Op>& ops) {
  Module& module = b.module();
  Values nothing = {b.boolean(false)};
  for (size_t field = 0; field < ops.size(); ++field) {
    const Scalar type = module.scalarOf(op.results[field]);
    nothing.push_back(module.constant(type, identityOf(ops[field], type).value_or(0)));
  }
  Region restarting = b.operatorRegion(module.typesOf(join(nothing, nothing)), [&](const Values& params) {
    const auto [leftHasHead, left] = unpack(std::span(params).first(nothing.size()));
    const auto [rightHasHead, right] = unpack(std::span(params).last(nothing.size()));
    const Values values = b.select(rightHasHead, right, apply(b, op, join(left, right)));
    return join({b.compute(Op::Or, {leftHasHead, rightHasHead})}, values);
  });
  return {Algebra::Associative, nothing, std::move(restarting)};
}

/// What a state holds, when its operator has no identity. That of two states together is the union of the bits.
enum class Holds : uint8_t { Nothing = 0, Items = 1, Head = 3 };

Value constantOf(Module& module, Holds holds) { return module.constant(Scalar::U8, static_cast<Word>(holds)); }

/// The operator on states that start with a `Holds`, which does the work of both flags above.
Monoid withHolds(Builder& b, const Region& op) {
  Module& module = b.module();
  Values nothing = {constantOf(module, Holds::Nothing)};
  for (const Type type : module.typesOf(op.results)) nothing.push_back(module.zero(type));
  const auto is = [&](Value holds, Holds other) { return b.compute(Op::Eq, {holds, constantOf(module, other)}); };
  Region restarting = b.operatorRegion(module.typesOf(join(nothing, nothing)), [&](const Values& params) {
    const auto [leftHolds, left] = unpack(std::span(params).first(nothing.size()));
    const auto [rightHolds, right] = unpack(std::span(params).last(nothing.size()));
    const Values values = b.branch(
        b.compute(Op::And, {b.negation(is(leftHolds, Holds::Nothing)), is(rightHolds, Holds::Items)}),
        [&] { return apply(b, op, join(left, right)); },
        [&] { return b.select(is(rightHolds, Holds::Nothing), left, right); });
    return join({b.compute(Op::Or, {leftHolds, rightHolds})}, values);
  });
  return {Algebra::Associative, nothing, std::move(restarting)};
}

States emitCombine(Builder& b, Monoid monoid, const Values& items, Value guard) {
  return statesOf(b.emit(Combine{monoid.algebra, monoid.identity, items, guard, std::move(monoid.op)}));
}

bool hasAtomic(Op op, Scalar type, bool fastMath) {
  return bytesOf(type) >= 4 && (isFloat(type) ? fastMath && op == Op::Add : op != Op::Mul);
}

Values filled(Builder& b, const Values& item, Value length) {
  return b.materialize(b.map(length, [&](Value) { return item; }), length);
}

}  // namespace

Partials combine(Builder& builder, const Values& items, const Region& op, Algebra algebra) {
  const Value yes = builder.boolean(true);
  const auto ops = fieldOperators(builder.module(), op);
  if (!ops) {
    const States states = emitCombine(builder, withFlag(builder, op, algebra), join({yes}, items), yes);
    return {unpack(states.before), {yes, unpack(states.after).values}, unpack(states.total)};
  }
  Partials partials{{yes, {}}, {yes, {}}, {yes, {}}};
  for (size_t field = 0; field < items.size(); ++field) {
    const States states = emitCombine(
        builder, monoidOf(builder, (*ops)[field], builder.module().scalarOf(items[field])), {items[field]}, yes);
    partials.before.values.push_back(states.before[0]);
    partials.after.values.push_back(states.after[0]);
    partials.total.values.push_back(states.total[0]);
  }
  return partials;
}

Values pairConditionsOf(const Module& module, const Stmt& stmt) {
  const Combine& combine = *stmt.as<Combine>();
  if (combine.algebra == Algebra::Sequential || module.scalarOf(combine.items[0]) != Scalar::Bool) return {};
  const Values flags = {combine.op.params[0], combine.op.params[combine.initial.size()]};
  const auto joinsFlags = [&](Value value, Op op) {
    const Values* operands = module.operandsOf(value, op);
    return operands && std::ranges::is_permutation(*operands, flags);
  };
  const bool isAlwaysPresent = module.constantOf(combine.guard) == 1 && module.constantOf(combine.items[0]) == 1;
  if (!isAlwaysPresent || !joinsFlags(combine.op.results[0], Op::Or)) return {};
  Values conditions = {statesOf(stmt.results).before[0]};
  for (const Stmt* inner : combine.op.body) {
    if (inner->is<Compute>() && joinsFlags(inner->results[0], Op::And)) conditions.push_back(inner->results[0]);
  }
  return conditions;
}

Partials combineRuns(Builder& builder, Value isHead, const Values& items, const Region& op) {
  Module& module = builder.module();
  const Value yes = builder.boolean(true);
  const auto ops = fieldOperators(module, op);
  const Value mark =
      ops ? isHead : builder.select(isHead, constantOf(module, Holds::Head), constantOf(module, Holds::Items));
  const States states =
      emitCombine(builder, ops ? withHeadFlag(builder, op, *ops) : withHolds(builder, op), join({mark}, items), yes);
  return {{builder.negation(isHead), unpack(states.before).values}, {yes, unpack(states.after).values}, {}};
}

Values prepend(Builder& builder, const Values& init, const Partial& partial, const Region& op) {
  return builder.branch(
      partial.present, [&] { return apply(builder, op, join(init, partial.values)); }, [&] { return init; });
}

Values accumulate(Builder& builder, Value length, Value slots, const Values& init, const Region& op,
                  const std::function<Contribution(Value position)>& contribute, bool fastMath) {
  const auto ops = fieldOperators(builder.module(), op);
  const Values flag = ops ? Values{} : Values{builder.boolean(true)};
  const Values into = filled(builder, join(flag, init), slots);
  Values buffers = builder.pass(length, [&](Value position) {
    const Contribution own = contribute(position);
    const auto emit = [&](Monoid monoid, const Values& columns, const Values& items) {
      return builder.emit(Accumulate{monoid.algebra, columns, slots, monoid.identity, own.index, items, own.guard,
                                     std::move(monoid.op)});
    };
    if (!ops) return emit(withFlag(builder, op, Algebra::Associative), into, join(flag, own.items));
    Values results;
    for (size_t field = 0; field < init.size(); ++field) {
      const Scalar type = builder.module().scalarOf(init[field]);
      Monoid monoid = monoidOf(builder, (*ops)[field], type);
      if (hasAtomic((*ops)[field], type, fastMath)) monoid.algebra = Algebra::Exact;
      results = join(results, emit(std::move(monoid), {into[field]}, {own.items[field]}));
    }
    return results;
  });
  buffers.erase(buffers.begin(), buffers.begin() + std::ssize(flag));
  return buffers;
}

std::optional<int64_t> maxSlots(const Module& module, const Region& op, bool fastMath) {
  const auto ops = fieldOperators(module, op);
  int64_t bytes = ops ? 0 : 1;
  for (size_t field = 0; field < op.results.size(); ++field) {
    const Scalar type = module.scalarOf(op.results[field]);
    if (!ops || !hasAtomic((*ops)[field], type, fastMath)) bytes += bytesOf(type);
  }
  return bytes == 0 ? std::nullopt : std::optional(kMaxTableBytes / bytes);
}

bool isAtomic(const Module& module, const Accumulate& accumulate) {
  const std::optional<Op> op = simpleOperator(module, accumulate);
  return op && hasAtomic(*op, module.scalarOf(accumulate.items[0]), accumulate.algebra == Algebra::Exact);
}

States count(Builder& builder, Value guard) {
  return emitCombine(builder, monoidOf(builder, Op::Add, Scalar::I64), {builder.integer(1)}, guard);
}

bool isCount(const Module& module, const Combine& combine) {
  return simpleOperator(module, combine) == Op::Add && module.scalarOf(combine.items[0]) == Scalar::I64 &&
         module.constantOf(combine.items[0]) == 1;
}

std::optional<Op> simpleOperator(const Module& module, const Combine& combine) {
  return combine.algebra == Algebra::Sequential ? std::nullopt : soleOperator(module, combine.op);
}

std::optional<Op> simpleOperator(const Module& module, const Accumulate& accumulate) {
  return soleOperator(module, accumulate.op);
}

}  // namespace pipec::ir
