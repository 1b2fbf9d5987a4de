#include "compiler/ir/Monoid.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "compiler/ir/Phases.h"
#include "compiler/ir/Rewriter.h"
#include "compiler/ir/Sums.h"

namespace pipec::ir {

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

std::optional<Op> fieldOperator(const Module& module, const Region& op, size_t field) {
  const auto* compute = module.definedBy<Compute>(op.results[field]);
  const Values operands = {op.params[field], op.params[op.results.size() + field]};
  if (!compute || !std::ranges::is_permutation(compute->operands, operands)) return std::nullopt;
  return identityOf(compute->op, compute->type) ? std::optional(compute->op) : std::nullopt;
}

namespace {

std::optional<Op> soleOperator(const Module& module, const Region& op) {
  return op.results.size() == 1 && op.body.size() == 1 ? fieldOperator(module, op, 0) : std::nullopt;
}

/// An operator with an identity, as the nodes take it.
struct Monoid {
  Algebra algebra;
  Values identity;
  Region op;
  SumFields sums = {};
};

/// One field of an operator that works field by field.
struct Field {
  Op op;
  Scalar type;
  SumFields sums = {};  ///< Empty unless it is a total of floats, which has a wider state.

  Scalar operandType() const { return sums.empty() ? type : summandType(type); }
  Values stateOf(Builder& b, Value item) const { return widened(b, sums, {b.cast(operandType(), item)}); }
  Value valueOf(Builder& b, const Values& state) const { return narrowed(b, sums, state)[0]; }

  Values identity(Builder& b) const {
    return stateOf(b, b.module().constant(operandType(), identityOf(op, operandType()).value_or(0)));
  }
  Values join(Builder& b, const Values& left, const Values& right) const {
    return sums.empty() ? Values{b.compute(op, {left[0], right[0]})} : addSums(b, left, right);
  }

  Monoid monoid(Builder& b) const {
    const Values nothing = identity(b);
    Region region = b.operatorRegion(b.module().typesOf(ir::join(nothing, nothing)), [&](const Values& params) {
      const auto right = params.begin() + std::ssize(nothing);
      return join(b, {params.begin(), right}, {right, params.end()});
    });
    return {algebra(), nothing, std::move(region), sums};
  }
  Algebra algebra() const {
    return isFloat(type) && (op == Op::Add || op == Op::Mul) ? Algebra::Commutative : Algebra::Exact;
  }

  size_t width() const { return std::max<size_t>(sums.size(), 1); }
  int64_t stateBytes() const { return sums.empty() ? bytesOf(type) : std::ssize(sums) * bytesOf(Scalar::F64); }
};

using Fields = std::vector<Field>;

Values stateOf(Builder& b, const Fields& fields, const Values& items) {
  Values state;
  for (const auto [field, item] : llvm::zip_equal(fields, items)) llvm::append_range(state, field.stateOf(b, item));
  return state;
}

/// Takes the field's share from the front of a state.
Values take(const Field& field, std::span<const Value>& state) {
  const std::span<const Value> own = std::exchange(state, state.subspan(field.width())).first(field.width());
  return {own.begin(), own.end()};
}

Values valuesOf(Builder& b, const Fields& fields, std::span<const Value> state) {
  Values values;
  for (const Field& field : fields) values.push_back(field.valueOf(b, take(field, state)));
  return values;
}

/// If the operator works field by field with known identities.
std::optional<Fields> fieldsOf(const Module& module, const Region& op) {
  if (effectsOf(op.body).fails) return std::nullopt;
  Fields fields;
  for (size_t field = 0; field < op.results.size(); ++field) {
    const auto found = fieldOperator(module, op, field);
    if (!found) return std::nullopt;
    const Scalar type = module.scalarOf(op.results[field]);
    fields.push_back({*found, type, *found == Op::Add && isFloat(type) ? sumFieldsFor(type) : SumFields{}});
  }
  return fields;
}

/// The same for slots. No atomic instruction updates two fields, so `fastMath` gives up an `f64` total's excess.
std::optional<Fields> slotFieldsOf(const Module& module, const Region& op, bool fastMath) {
  std::optional<Fields> fields = fieldsOf(module, op);
  for (size_t i = 0; fastMath && fields && i < fields->size(); ++i) {
    if ((*fields)[i].width() > 1) (*fields)[i].sums.clear();
  }
  return fields;
}

Partial unpack(std::span<const Value> state) { return {state[0], {state.begin() + 1, state.end()}}; }

/// The operator on states that start with a flag, which is false in the identity.
Monoid withFlag(Builder& b, const Region& op, Algebra algebra) {
  Module& module = b.module();
  const Values nothing = join({b.boolean(false)}, module.zerosLike(op.results));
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
/// A total of floats must be the only field.
Monoid withHeadFlag(Builder& b, const Fields& fields) {
  Values nothing = {b.boolean(false)};
  for (const Field& field : fields) llvm::append_range(nothing, field.identity(b));
  SumFields sums = fields[0].sums;
  if (!sums.empty()) sums.insert(sums.begin(), SumField::Head);
  Region restarting = b.operatorRegion(b.module().typesOf(join(nothing, nothing)), [&](const Values& params) {
    const auto [leftHasHead, left] = unpack(std::span(params).first(nothing.size()));
    const auto [rightHasHead, right] = unpack(std::span(params).last(nothing.size()));
    std::span<const Value> lefts = left, rights = right;
    Values joined;
    for (const Field& field : fields)
      llvm::append_range(joined, field.join(b, take(field, lefts), take(field, rights)));
    const Values values = b.select(rightHasHead, right, joined);
    return join({b.compute(Op::Or, {leftHasHead, rightHasHead})}, values);
  });
  return {Algebra::Associative, nothing, std::move(restarting), sums};
}

/// What a state holds, when its operator has no identity. That of two states together is the union of the bits.
enum class Holds : uint8_t { Nothing = 0, Items = 1, Head = 3 };

Value constantOf(Module& module, Holds holds) { return module.constant(Scalar::U8, static_cast<Word>(holds)); }

/// The operator on states that start with a `Holds`, which does the work of both flags above.
Monoid withHolds(Builder& b, const Region& op) {
  Module& module = b.module();
  const Values nothing = join({constantOf(module, Holds::Nothing)}, module.zerosLike(op.results));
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
  return statesOf(b.emit(Combine{monoid.algebra, monoid.identity, items, guard, std::move(monoid.op), monoid.sums}));
}

bool hasAtomic(Op op, Scalar type, bool fastMath) {
  return bytesOf(type) >= 4 && (isFloat(type) ? fastMath && op == Op::Add : op != Op::Mul);
}

bool hasAtomic(const Field& field, bool fastMath) {
  return hasAtomic(field.op, field.sums.empty() ? field.type : Scalar::F64, fastMath);
}

Values filled(Builder& b, const Values& item, Value length) {
  return b.materialize(b.map(length, [&](Value) { return item; }), length);
}

}  // namespace

Partials combine(Builder& builder, const Values& items, const Region& op, Algebra algebra) {
  const Value yes = builder.boolean(true);
  const auto fields = fieldsOf(builder.module(), op);
  if (!fields) {
    const States states = emitCombine(builder, withFlag(builder, op, algebra), join({yes}, items), yes);
    return {unpack(states.before), {yes, unpack(states.after).values}, unpack(states.total)};
  }
  Partials partials{{yes, {}}, {yes, {}}, {yes, {}}};
  for (const auto [field, item] : llvm::zip_equal(*fields, items)) {
    const Values state = field.stateOf(builder, item);
    const States states = emitCombine(builder, field.monoid(builder), state, yes);
    partials.before.values.push_back(states.before[0]);
    partials.after.values.push_back(states.after[0]);
    partials.total.values.push_back(states.total[0]);
  }
  return partials;
}

std::vector<Scalar> operandTypesOf(const Module& module, const Region& op) {
  const auto fields = fieldsOf(module, op);
  std::vector<Scalar> types;
  for (const auto [i, result] : llvm::enumerate(op.results))
    types.push_back(fields ? (*fields)[i].operandType() : module.scalarOf(result));
  return types;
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
  const auto fields = fieldsOf(module, op);
  if (!fields) {
    const Value mark = builder.select(isHead, constantOf(module, Holds::Head), constantOf(module, Holds::Items));
    const States states = emitCombine(builder, withHolds(builder, op), join({mark}, items), yes);
    return {{builder.negation(isHead), unpack(states.before).values}, {yes, unpack(states.after).values}, {}};
  }
  Partials partials{{builder.negation(isHead), {}}, {yes, {}}, {}};
  const bool hasSum = std::ranges::any_of(*fields, [](const Field& field) { return !field.sums.empty(); });
  const auto together = hasSum ? 1 : std::ssize(items);
  for (int64_t first = 0; first < std::ssize(items); first += together) {
    const Fields some(fields->begin() + first, fields->begin() + first + together);
    const Values own =
        join({isHead}, stateOf(builder, some, {items.begin() + first, items.begin() + first + together}));
    const States states = emitCombine(builder, withHeadFlag(builder, some), own, yes);
    llvm::append_range(partials.before.values, valuesOf(builder, some, unpack(states.before).values));
    llvm::append_range(partials.after.values, valuesOf(builder, some, unpack(states.after).values));
  }
  return partials;
}

Values resultOf(Builder& builder, const Values& init, const Partial& partial, const Region& op) {
  const auto fields = fieldsOf(builder.module(), op);
  const auto whole = [&] {
    if (!fields) return init.empty() ? partial.values : apply(builder, op, join(init, partial.values));
    Values results;
    for (const auto [i, field] : llvm::enumerate(*fields)) {
      const Value own = builder.cast(field.operandType(), partial.values[i]);
      results.push_back(init.empty() ? own : builder.compute(field.op, {init[i], own}));
    }
    return results;
  };
  Values results = init.empty() ? whole() : builder.branch(partial.present, whole, [&] { return init; });
  for (auto [result, like] : llvm::zip_equal(results, op.results))
    result = builder.cast(builder.module().scalarOf(like), result);
  return results;
}

Values accumulate(Builder& builder, Value length, Value slots, const Values& init, const Region& op,
                  const std::function<Contribution(Value position)>& contribute, bool fastMath) {
  const auto fields = slotFieldsOf(builder.module(), op, fastMath);
  const auto slotOf = [&](const Values& values) {
    return fields ? stateOf(builder, *fields, values) : join({builder.boolean(true)}, values);
  };
  const Values into = filled(builder, slotOf(init), slots);
  const Values buffers = builder.pass(length, [&](Value position) {
    const Contribution own = contribute(position);
    const auto emit = [&](Monoid monoid, const Values& columns, const Values& items) {
      return builder.emit(Accumulate{monoid.algebra, columns, slots, monoid.identity, own.index, items, own.guard,
                                     std::move(monoid.op)});
    };
    const Values state = slotOf(own.items);
    if (!fields) return emit(withFlag(builder, op, Algebra::Associative), into, state);
    std::span<const Value> columns = into, items = state;
    Values results;
    for (const Field& field : *fields) {
      Monoid monoid = field.monoid(builder);
      if (hasAtomic(field, fastMath)) monoid.algebra = Algebra::Exact;
      llvm::append_range(results, emit(std::move(monoid), take(field, columns), take(field, items)));
    }
    return results;
  });
  if (!fields) return unpack(buffers).values;
  std::span<const Value> states = buffers;
  Values columns;
  for (const Field& field : *fields) {
    const Value totals = take(field, states)[0];
    const auto rounded = [&](Value slot) { return Values{builder.cast(field.type, builder.at(totals, slot))}; };
    columns.push_back(builder.module().scalarOf(totals) == field.type ? totals : builder.map(slots, rounded)[0]);
  }
  return columns;
}

std::optional<int64_t> maxSlots(const Module& module, const Region& op, bool fastMath) {
  int64_t bytes = 0;
  if (const auto fields = slotFieldsOf(module, op, fastMath)) {
    for (const Field& field : *fields) bytes += hasAtomic(field, fastMath) ? 0 : field.stateBytes();
  } else {
    bytes = bytesOf(Scalar::Bool);
    for (const Value field : op.results) bytes += bytesOf(module.scalarOf(field));
  }
  return bytes == 0 ? std::nullopt : std::optional(kMaxTableBytes / bytes);
}

bool isAtomic(const Module& module, const Accumulate& accumulate) {
  const std::optional<Op> op = simpleOperator(module, accumulate);
  return op && hasAtomic(*op, module.scalarOf(accumulate.items[0]), accumulate.algebra == Algebra::Exact);
}

States count(Builder& builder, Value guard) {
  return emitCombine(builder, Field{Op::Add, Scalar::I64}.monoid(builder), {builder.integer(1)}, guard);
}

bool isCount(const Module& module, const Combine& combine) {
  return simpleOperator(module, combine) == Op::Add && module.scalarOf(combine.items[0]) == Scalar::I64 &&
         module.constantOf(combine.items[0]) == 1;
}

bool isDecisive(const Module& module, const Stmt& pass) {
  const Region& body = *pass.regions[0];
  const auto decides = [&](const Stmt* stmt) {
    const auto* combine = stmt->as<Combine>();
    if (!combine) return !stmt->positional;
    const std::optional<Op> op = simpleOperator(module, *combine);
    const Value item = combine->items[0];
    if (module.scalarOf(item) == Scalar::Bool) return op == Op::Or || op == Op::And;
    // The least of some positions.
    const Values* cast = module.operandsOf(item, Op::Cast);
    const Values* choice = cast ? module.operandsOf(cast->front(), Op::Select) : nullptr;
    return op == Op::Min && module.scalarOf(item) == Scalar::U64 && choice && (*choice)[1] == body.params[0] &&
           module.constantOf((*choice)[2]) == ~Word{0};
  };
  return !pass.effects.fails && std::ranges::any_of(body.body, &Stmt::positional) &&
         std::ranges::all_of(body.body, decides) && phasesOf(body).scans.empty();
}

Combine usualCombine(Builder& builder, Op op, const SumFields& sums, Values items, Value guard) {
  const Scalar type = sums == SumFields{SumField::Single} ? Scalar::F32 : builder.module().scalarOf(items[0]);
  Monoid monoid = Field{op, type, sums}.monoid(builder);
  return {monoid.algebra, monoid.identity, std::move(items), guard, std::move(monoid.op), sums};
}

std::optional<Op> usualOperator(const Module& module, const Combine& combine) {
  const std::optional<Op> op = combine.sums == sumFieldsFor(Scalar::F64) ? Op::Add : simpleOperator(module, combine);
  if (!op) return std::nullopt;
  const Scalar type = module.scalarOf(combine.initial[0]);
  const bool startsEmpty = module.constantOf(combine.initial[0]) == wrapTo(type, identityOf(*op, type).value_or(0));
  return startsEmpty && combine.algebra == Field{*op, type}.algebra() ? op : std::nullopt;
}

States combineBy(Builder& builder, Op op, Value item) {
  const Partials partials = combine(builder, {item}, operatorOf(builder, op, builder.module().scalarOf(item)));
  return {partials.before.values, partials.after.values, partials.total.values};
}

Region operatorOf(Builder& builder, Op op, Scalar type) {
  return builder.region({{type}, {type}},
                        [&](const Values& operands) { return Values{builder.compute(op, operands)}; });
}

std::optional<Op> simpleOperator(const Module& module, const Combine& combine) {
  return combine.algebra == Algebra::Sequential ? std::nullopt : soleOperator(module, combine.op);
}

std::optional<Op> simpleOperator(const Module& module, const Accumulate& accumulate) {
  return soleOperator(module, accumulate.op);
}

}  // namespace pipec::ir
