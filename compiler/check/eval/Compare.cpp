#include "compiler/check/eval/Compare.h"

#include "compiler/check/eval/Call.h"
#include "compiler/check/eval/Convert.h"

namespace pipec::checker {
namespace {

using ir::Op;

bool isFloatType(const Type& type) { return type.kind == Type::Kind::Scalar && isFloat(type.scalar); }

bool isIntegerType(const Type& type) {
  return type.kind == Type::Kind::Integer || (type.kind == Type::Kind::Scalar && isInteger(type.scalar));
}

/// `common`, with the integers of `own` in place of floats.
Type keepingIntegers(const Type& own, Type common) {
  if (isFloatType(common) && isIntegerType(own)) return own;
  if (own.isArray()) common.parts[0] = keepingIntegers(own.item(), common.item());
  const auto match = matchFields(common, own);
  for (size_t i = 0; match && i < match->size(); ++i)
    common.parts[i] = keepingIntegers(own.parts[(*match)[i]], common.parts[i]);
  return common;
}

/// `op` is `Eq`, `Lt` or `Le` throughout.
class Comparer {
 public:
  Comparer(Context& cx, Order order) : cx_(cx), b_(cx.builder), order_(order) {}

  ir::Value compare(Op op, const Value& x, const Value& y) {
    const Type type = requireCommonType(cx_, {x, y}, Bools::AsNumbers);
    if (type.hasFields()) return compareFields(op, x, y);
    if (type.isLiteral() && order_ == Order::Ieee) return compareLiterals(op, x.get<Literal>(), y.get<Literal>());
    Values met = meetToCompare(cx_, x, y);
    if (type.isArray()) return compareArrays(op, met[0], met[1]);
    if (met[0].type() != met[1].type()) met = standInsFor(met[0], met[1]);
    return compareScalars(op, met[0].get<Typed>().value, met[1].get<Typed>().value);
  }

 private:
  ir::Value compareLiterals(Op op, const Literal& x, const Literal& y) {
    const std::partial_ordering order = x <=> y;
    return b_.boolean((op != Op::Eq && std::is_lt(order)) || (op != Op::Lt && std::is_eq(order)));
  }

  /// For an integer and a float, in either order: two floats of one type that compare as they do.
  Values standInsFor(const Value& x, const Value& y) {
    if (isFloatType(x.type())) return Values(llvm::reverse(standInsFor(y, x)));
    const auto* literal = x.as<Literal>();
    if (!literal) {
      const ir::Value integer = x.get<Typed>().value, real = y.get<Typed>().value;
      const bool isFloatSteadier = cx_.module.constantOf(real) || (real < integer && !cx_.module.constantOf(integer));
      return callLibrary(cx_, "_comparable", {x, y, Static{isFloatSteadier}}).get<Fields>().values;
    }
    const Scalar type = y.get<Typed>().type;
    const Word nearest = literal->cast(type);
    const std::partial_ordering error = *literal <=> Literal(decodeFloat(type, nearest));
    const Value near = cx_.typed(cx_.module.constant(type, nearest));
    if (std::is_eq(error)) return {near, y};
    return callLibrary(cx_, "_break_tie", {near, y, Literal::ofInteger(std::is_lt(error) ? -1 : 1)})
        .get<Fields>()
        .values;
  }

  ir::Value compareScalars(Op op, ir::Value x, ir::Value y) {
    if (order_ == Order::Ieee || !isFloat(cx_.module.scalarOf(x))) return b_.compute(op, {x, y});
    if (op == Op::Lt) return b_.negation(compareScalars(Op::Le, y, x));
    ir::Value byNan = isNan(y);
    if (op == Op::Eq) byNan = b_.compute(Op::And, {isNan(x), byNan});
    return b_.compute(Op::Or, {b_.compute(op, {x, y}), byNan});
  }

  ir::Value isNan(ir::Value x) { return b_.negation(b_.compute(Op::Eq, {x, x})); }

  ir::Value compareFields(Op op, const Value& x, const Value& y) {
    const std::vector<size_t> match = matchFields(x.type(), y.type()).value();
    const auto field = [&](Op by, size_t i) {
      return compare(by, x.get<Fields>().values[i], y.get<Fields>().values[match[i]]);
    };
    ir::Value result = field(op, match.size() - 1);
    for (size_t i = match.size() - 1; i-- > 0;) {
      result = b_.compute(Op::And, {field(Op::Eq, i), result});
      if (op != Op::Eq) result = b_.compute(Op::Or, {field(Op::Lt, i), result});
    }
    return result;
  }

  ir::Value compareArrays(Op op, const Value& x, const Value& y) {
    Values arguments = {x, y, Static{order_ == Order::Key}};
    if (op != Op::Eq) arguments.push_back(cx_.typed(b_.boolean(op == Op::Le)));
    return callLibrary(cx_, op == Op::Eq ? "_arrays_equal" : "_array_precedes", arguments).get<Typed>().value;
  }

  Context& cx_;
  ir::Builder& b_;
  Order order_;
};

}  // namespace

Values meetToCompare(Context& cx, const Value& a, const Value& b) {
  const Type common = settled(requireCommonType(cx, {a, b}, Bools::AsNumbers));
  return {convert(cx, a, keepingIntegers(a.type(), common)), convert(cx, b, keepingIntegers(b.type(), common))};
}

ir::Value isEqual(Context& cx, Order order, const Value& a, const Value& b) {
  return Comparer(cx, order).compare(Op::Eq, a, b);
}

ir::Value isLess(Context& cx, Order order, const Value& a, const Value& b) {
  return Comparer(cx, order).compare(Op::Lt, a, b);
}

ir::Value isLessOrEqual(Context& cx, Order order, const Value& a, const Value& b) {
  return Comparer(cx, order).compare(Op::Le, a, b);
}

Value choose(Context& cx, ir::Value condition, const Value& then, const Value& otherwise) {
  const Values met = meet(cx, {then, otherwise});
  return unflatten(requireCommonType(cx, met), cx.builder.select(condition, flatten(met[0]), flatten(met[1])));
}

}  // namespace pipec::checker
