#include "compiler/ir/Fold.h"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <utility>
#include "compiler/ir/Tuning.h"

namespace pipec::ir {
namespace {

int64_t signedOf(Word word) { return static_cast<int64_t>(word); }

bool isBelow(Scalar type, Word a, Word b) { return isSigned(type) ? signedOf(a) < signedOf(b) : a < b; }

Word floorDivide(Scalar type, Word a, Word b) {
  if (!isSigned(type)) return a / b;
  if (signedOf(b) == -1) return -a;
  const bool inexact = signedOf(a) % signedOf(b) != 0;
  return (signedOf(a) / signedOf(b)) - (inexact && signedOf(a ^ b) < 0 ? 1 : 0);
}

/// A binary operation on integers or `bool`s of that type.
std::optional<Word> evaluate(Op op, Scalar type, Word a, Word b) {
  const bool shiftsAllOut = b >= 8U * bytesOf(type);
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::FloorDiv: return b == 0 ? 0 : floorDivide(type, a, b);
    case Op::Mod: return b == 0 ? 0 : a - (floorDivide(type, a, b) * b);
    case Op::Min: return isBelow(type, a, b) ? a : b;
    case Op::Max: return isBelow(type, a, b) ? b : a;
    case Op::Shl: return shiftsAllOut ? 0 : a << b;
    case Op::Shr:
      if (isSigned(type)) return signedOf(a) >> (shiftsAllOut ? 63 : b);
      return shiftsAllOut ? 0 : a >> b;
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Eq: return a == b;
    case Op::Lt: return isBelow(type, a, b);
    case Op::Le: return !isBelow(type, b, a);
    default: return std::nullopt;
  }
}

/// Each method gives the simpler value, or no value.
class ComputeFolder {
 public:
  ComputeFolder(Builder& builder, Compute& node) : b_(builder), m_(builder.module()), node_(node) {}

  Value run() {
    const Values& operands = node_.operands;
    if (node_.op == Op::Select) return select(operands[0], operands[1], operands[2]);
    if (node_.op == Op::Cast || node_.op == Op::Bitcast) return cast(operands[0]);
    if (node_.op == Op::Widen) return widened(operands[0]);
    type_ = m_.scalarOf(operands[0]);
    if (isFloat(type_)) return operands.size() == 2 ? ofFloats(operands[0], operands[1]) : Value{};
    if (node_.op == Op::Neg) return b_.compute(Op::Sub, {constant(0), operands[0]});
    if (const auto word = m_.constantOf(operands[0]); word && node_.op == Op::LeadingZeros && bytesOf(type_) == 8) {
      return constant(std::countl_zero(*word));
    }
    if (operands.size() != 2) return {};

    if (infoOf(node_.op).commutative && m_.constantOf(operands[0])) std::swap(node_.operands[0], node_.operands[1]);
    const auto left = m_.constantOf(operands[0]);
    const auto right = m_.constantOf(operands[1]);
    if (left && right) {
      const auto word = evaluate(node_.op, type_, *left, *right);
      return word ? m_.constant(node_.type, *word) : Value{};
    }
    if (const Value decided = byBounds(operands[0], operands[1])) return decided;
    return right ? withConstant(operands[0], *right) : ofVariables(operands[0], operands[1]);
  }

 private:
  Value constant(Word word) { return m_.constant(type_, word); }

  Value select(Value condition, Value then, Value otherwise) {
    if (const auto known = m_.constantOf(condition)) return *known ? then : otherwise;
    if (then == otherwise) return then;
    if (otherwise == b_.boolean(false)) return b_.compute(Op::And, {condition, then});
    if (then == b_.boolean(true)) return b_.compute(Op::Or, {condition, otherwise});
    return {};
  }

  Value widened(Value single) {
    const auto word = m_.constantOf(single);
    return word ? m_.constant(Scalar::F64, encodeFloat(Scalar::F64, decodeFloat(Scalar::F32, *word))) : Value{};
  }

  /// The `f32` that equals this `f64`, if the program has it.
  Value singleOf(Value wide) {
    if (const Values* single = m_.operandsOf(wide, Op::Widen)) return single->front();
    const auto word = m_.constantOf(wide);
    if (!word) return {};
    const Value single = m_.constant(Scalar::F32, encodeFloat(Scalar::F32, decodeFloat(Scalar::F64, *word)));
    return widened(single) == wide ? single : Value{};
  }

  /// Only what totals and the library's constant bounds need. The rest is left to LLVM.
  Value ofFloats(Value x, Value y) {
    const auto left = m_.constantOf(x);
    const auto right = m_.constantOf(y);
    if (node_.op == Op::Add && left == encodeFloat(type_, -0.0)) return y;
    if (!left || !right) return {};
    const double a = decodeFloat(type_, *left);
    const double b = decodeFloat(type_, *right);
    if (isComparison(node_.op)) return b_.boolean((node_.op != Op::Eq && a < b) || (node_.op != Op::Lt && a == b));
    return node_.op == Op::Sub && type_ == Scalar::F64 && a > b ? constant(encodeFloat(type_, a - b)) : Value{};
  }

  Value cast(Value value) {
    const Scalar from = m_.scalarOf(value);
    if (from == node_.type) return value;
    if (node_.op == Op::Cast && from == Scalar::F64 && node_.type == Scalar::F32) return singleOf(value);
    const auto word = m_.constantOf(value);
    if (!word) return {};
    if (node_.op == Op::Bitcast) return m_.constant(node_.type, *word);
    if (isFloat(from) || isFloat(node_.type)) return {};
    return node_.type == Scalar::Bool ? b_.boolean(*word != 0) : m_.constant(node_.type, *word);
  }

  Value byBounds(Value x, Value y) {
    const Bounds a = m_.boundsOf(x);
    const Bounds b = m_.boundsOf(y);
    const bool neverAbove = a.most <= b.least;
    const bool neverBelow = b.most <= a.least;
    switch (node_.op) {
      case Op::Lt: return neverBelow || a.most < b.least ? b_.boolean(!neverBelow) : Value{};
      case Op::Le: return neverAbove || b.most < a.least ? b_.boolean(neverAbove) : Value{};
      case Op::Min:
      case Op::Max:
        if (!neverAbove && !neverBelow) return {};
        return neverAbove == (node_.op == Op::Min) ? x : y;
      default: return {};
    }
  }

  Value ofVariables(Value x, Value y) {
    const Op op = node_.op;
    if (x == y) {
      if (op == Op::Min || op == Op::Max || op == Op::And || op == Op::Or) return x;
      if (op == Op::Sub || op == Op::Xor) return constant(0);
      if (isComparison(op)) return b_.boolean(op != Op::Lt);
    }
    if (const Values* sum = m_.operandsOf(x, Op::Add); sum && op == Op::Sub) {
      if ((*sum)[0] == y) return (*sum)[1];
      if ((*sum)[1] == y) return (*sum)[0];
    }
    return {};
  }

  Value withConstant(Value x, Word c) {
    const Op op = node_.op;
    if (op == Op::Sub) return b_.compute(Op::Add, {x, constant(-c)});
    if (isNeutral(c)) return x;
    const Word ones = type_ == Scalar::Bool ? 1 : wrapTo(type_, ~Word{0});
    if ((c == 0 && (op == Op::Mul || op == Op::And)) || (c == ones && op == Op::Or)) return constant(c);
    if (c == ones && op == Op::And) return x;

    // The commutative operations on integers are associative too, but for these two.
    const Values* inner = infoOf(op).commutative && op != Op::Eq && op != Op::MulHigh ? m_.operandsOf(x, op) : nullptr;
    if (inner && m_.constantOf((*inner)[1])) {
      return b_.compute(op, {(*inner)[0], b_.compute(op, {(*inner)[1], constant(c)})});
    }
    return {};
  }

  bool isNeutral(Word c) const {
    switch (node_.op) {
      case Op::Add:
      case Op::Or:
      case Op::Xor:
      case Op::Shl:
      case Op::Shr: return c == 0;
      case Op::Mul:
      case Op::FloorDiv: return c == 1;
      default: return false;
    }
  }

  Builder& b_;
  Module& m_;
  Compute& node_;
  Scalar type_ = Scalar::Bool;
};

std::optional<Values> foldIf(Builder& b, If& node) {
  const Module& module = b.module();
  if (const auto known = module.constantOf(node.condition)) {
    const Region& taken = *known ? node.then : node.otherwise;
    b.splice(taken.body);
    return taken.results;
  }
  Block both = node.then.body;
  both.insert(both.end(), node.otherwise.body.begin(), node.otherwise.body.end());
  const Effects effects = effectsOf(both);
  if (effects.speculatable() && !effects.loads && costOf(both) <= tuning::kMaxSpeculatedCost &&
      std::ranges::all_of(module.typesOf(node.then.results), &Type::isScalar)) {
    b.splice(both);
    return b.select(node.condition, node.then.results, node.otherwise.results);
  }

  // A value that both arms yield keeps its name, so that lengths stay recognisably equal.
  Values results = node.then.results;
  Values then, otherwise;
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i] == node.otherwise.results[i]) continue;
    then.push_back(std::exchange(results[i], {}));
    otherwise.push_back(node.otherwise.results[i]);
  }
  if (then.size() == results.size()) return std::nullopt;
  node.then.results = std::move(then);
  node.otherwise.results = std::move(otherwise);
  const Values chosen = b.emit(std::move(node));
  auto next = chosen.begin();
  for (Value& result : results) {
    if (!result) result = *next++;
  }
  return results;
}

/// The buffer that a pass's result is a plain copy of, if any. Buffers never change, so it serves as well.
Value copiedBuffer(const Module& module, const Pass& pass, Value result) {
  const Value position = pass.body.params[0];
  const auto* store = module.definedBy<Store>(result);
  if (!store || store->pinned || store->into || store->index != position) return {};
  const auto* load = module.definedBy<Load>(store->item);
  if (!load || load->index != position) return {};
  const Stmt* source = module.definitionOf(load->buffer);
  return std::ranges::find(pass.body.body, source) == pass.body.body.end() ? load->buffer : Value{};
}

/// The empty buffer, if a pass's result has an item for each of no positions.
Value emptyBuffer(Module& module, const Pass& pass, Value result) {
  const auto* store = module.definedBy<Store>(result);
  const bool isEmpty = module.constantOf(pass.length) == 0 && store && !store->slots && !store->pinned;
  return isEmpty ? module.zero(module.typeOf(result)) : Value{};
}

/// Yields each value once, since a store fills one buffer, and drops copies of buffers and empty ones.
std::optional<Values> foldPass(Builder& b, Pass& node) {
  // A check may be all that keeps the position inside a buffer, and would die with the copy.
  const bool fails = effectsOf(node.body.body).fails;
  Values results, remaining;
  std::unordered_map<Value, size_t> places;
  for (const Value result : node.body.results) {
    const Value empty = emptyBuffer(b.module(), node, result);
    results.push_back(empty || fails ? empty : copiedBuffer(b.module(), node, result));
    if (!results.back() && places.emplace(result, remaining.size()).second) remaining.push_back(result);
  }
  if (remaining.size() == results.size()) return std::nullopt;
  const bool needed = !remaining.empty() || fails;
  const Values yielded = std::exchange(node.body.results, std::move(remaining));
  const Values made = needed ? b.emit(std::move(node)) : Values{};
  for (size_t i = 0; i < results.size(); ++i) {
    if (!results[i]) results[i] = made[places.at(yielded[i])];
  }
  return results;
}

}  // namespace

std::optional<Values> fold(Builder& builder, Node& node) {
  Module& module = builder.module();
  if (auto* compute = std::get_if<Compute>(&node)) {
    if (const Value value = ComputeFolder(builder, *compute).run()) return Values{value};
  } else if (auto* branch = std::get_if<If>(&node)) {
    return foldIf(builder, *branch);
  } else if (auto* pass = std::get_if<Pass>(&node)) {
    return foldPass(builder, *pass);
  } else if (const auto* check = std::get_if<Check>(&node)) {
    if (check->condition == builder.boolean(true)) return Values{};
  } else if (const auto* at = std::get_if<At>(&node)) {
    if (module.typeOf(at->view).stored) return builder.emit(Load{at->view, at->index});
  } else if (const auto* load = std::get_if<Load>(&node)) {
    if (module.constantOf(load->buffer)) return Values{module.zero({module.scalarOf(load->buffer)})};
  } else if (const auto* lookup = std::get_if<Lookup>(&node)) {
    const LookupTable& table = module.tables[lookup->table];
    const auto index = table.entries.size() == 1 ? 0 : module.constantOf(lookup->index);
    if (index) return Values{module.constant(table.type, table.entries[*index < table.entries.size() ? *index : 0])};
  }
  return std::nullopt;
}

}  // namespace pipec::ir
