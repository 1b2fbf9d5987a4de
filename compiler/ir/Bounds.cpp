#include "compiler/ir/Bounds.h"

#include <algorithm>
#include <functional>

#include "compiler/ir/Monoid.h"

namespace pipec::ir {
namespace {

__extension__ using Wide = __int128;

Wide floorDivide(Wide a, Wide positive) { return (a / positive) - (a % positive < 0 ? 1 : 0); }

Bounds either(Bounds a, Bounds b) { return {std::min(a.least, b.least), std::max(a.most, b.most)}; }

/// For an operation that is monotonic in each operand. A result that may wrap can be any of its `type`.
Bounds fromCorners(Bounds a, Bounds b, Bounds type, auto op) {
  const auto [least, most] = std::minmax({op(Wide{a.least}, Wide{b.least}), op(Wide{a.least}, Wide{b.most}),
                                          op(Wide{a.most}, Wide{b.least}), op(Wide{a.most}, Wide{b.most})});
  if (least < type.least || most > type.most) return type;
  return {static_cast<int64_t>(least), static_cast<int64_t>(most)};
}

Bounds ofCast(const Module& module, Value operand, Scalar to) {
  const Scalar from = module.scalarOf(operand);
  if (isFloat(from) || bytesOf(from) >= bytesOf(to)) return Bounds::of({to});
  if (isSigned(from)) return module.boundsOf(operand);
  return {0, from == Scalar::Bool ? 1 : (int64_t{1} << (8 * bytesOf(from))) - 1};
}

Bounds ofCompute(const Module& module, const Compute& node) {
  if (node.op == Op::Cast) return ofCast(module, node.operands[0], node.type);
  if (node.op == Op::Select) return either(module.boundsOf(node.operands[1]), module.boundsOf(node.operands[2]));
  const Bounds any = Bounds::of({node.type});
  const Bounds a = module.boundsOf(node.operands.front());
  const Bounds b = module.boundsOf(node.operands.back());
  switch (node.op) {
    case Op::Add: return fromCorners(a, b, any, std::plus());
    case Op::Sub: return fromCorners(a, b, any, std::minus());
    case Op::Mul: return fromCorners(a, b, any, std::multiplies());
    case Op::Min: return {std::min(a.least, b.least), std::min(a.most, b.most)};
    case Op::Max: return {std::max(a.least, b.least), std::max(a.most, b.most)};
    case Op::FloorDiv:
      if (b.least > 0) return fromCorners(a, b, any, floorDivide);
      return a.isNatural() && b.isNatural() ? Bounds{0, a.most} : any;
    case Op::Shr: return {std::min<int64_t>(a.least, 0), std::max<int64_t>(a.most, 0)};
    case Op::And:
      if (a.isNatural() && b.isNatural()) return {0, std::min(a.most, b.most)};
      return a.isNatural() || b.isNatural() ? Bounds{0, a.isNatural() ? a.most : b.most} : any;
    default: return any;
  }
}

}  // namespace

Bounds Bounds::of(Type type) {
  if (!type.isScalar() || !isSigned(type.scalar)) return {};
  const int64_t most = INT64_MAX >> (64 - 8 * bytesOf(type.scalar));
  return {-most - 1, most};
}

Bounds resultBounds(const Module& module, const Node& node, size_t result, Type type) {
  if (!type.isScalar() || !isSigned(type.scalar)) return {};
  if (const auto* n = std::get_if<Compute>(&node)) return ofCompute(module, *n);
  if (const auto* n = std::get_if<Input>(&node); n && n->longest) return {0, *n->longest};
  if (const auto* n = std::get_if<Combine>(&node); n && isCount(module, *n)) return {0, INT64_MAX};
  if (const auto* n = std::get_if<Pass>(&node)) {
    const auto* combine = module.definedBy<Combine>(n->body.results[result]);
    if (combine && isCount(module, *combine)) {
      const bool startsAtZero = module.constantOf(combine->initial[0]) == 0;
      return {0, startsAtZero ? std::max<int64_t>(module.boundsOf(n->length).most, 0) : INT64_MAX};
    }
  }
  if (const auto* n = std::get_if<If>(&node)) {
    return either(module.boundsOf(n->then.results[result]), module.boundsOf(n->otherwise.results[result]));
  }
  if (const auto* n = std::get_if<GroupBy>(&node)) return module.boundsOf(n->sorted.results[result]);
  if (std::holds_alternative<Slice>(node) || std::holds_alternative<Carry>(node)) return {0, INT64_MAX};
  return Bounds::of(type);
}

std::optional<Ceiling> ceilingOf(const Module& module, Value length) {
  const auto* node = module.definedBy<Compute>(length);
  if (!node) return std::nullopt;
  const Values& operands = node->operands;
  const Bounds step = module.boundsOf(operands.back());
  // A small constant cannot make a length wrap.
  const bool isSmall = module.constantOf(operands.back()) && step.least > INT32_MIN && step.most < INT32_MAX;
  switch (node->op) {
    case Op::Add: return Ceiling{node->op, operands[0], operands[1], {}, !isSmall};
    case Op::FloorDiv:
      if (!isSmall || step.least <= 0) return std::nullopt;
      [[fallthrough]];
    case Op::Min:
    case Op::Max: return Ceiling{node->op, operands[0], operands[1]};
    case Op::Mul:
      for (const size_t side : {0, 1}) {
        const bool isFlag = module.boundsOf(operands[1 - side]) == Bounds{0, 1};
        if (isFlag && module.boundsOf(operands[side]).isNatural())
          return Ceiling{Op::Min, operands[side], operands[side]};
      }
      return std::nullopt;
    case Op::Select: return Ceiling{node->op, operands[1], operands[2], operands[0]};
    default: return std::nullopt;
  }
}

}  // namespace pipec::ir
