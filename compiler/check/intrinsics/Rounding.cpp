#include "compiler/check/intrinsics/Rounding.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <unordered_map>

#include "compiler/ir/Rewriter.h"

namespace pipec::checker {
namespace {

using namespace ir;

/// The bounds are only of the first order.
constexpr double kMargin = 2;
constexpr double kUlpsOfLibraryCall = 4;

struct Precision {
  double epsilon;
  double least;  ///< The smallest positive number.
};

Precision precisionOf(Scalar type) {
  if (type == Scalar::F16) return {0x1p-10, 0x1p-24};
  if (type == Scalar::BF16) return {0x1p-7, 0x1p-133};
  if (type == Scalar::F32) return {0x1p-23, 0x1p-149};
  return {0x1p-52, std::numeric_limits<double>::denorm_min()};
}

bool rounds(const Compute& node) {
  constexpr Op kRounding[] = {Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Fma, Op::Sqrt, Op::Cast};
  return isFloat(node.type) && (isLibraryCall(node.op) || std::ranges::count(kRounding, node.op) > 0);
}

class ErrorTracker : public Rewriter {
 public:
  explicit ErrorTracker(Builder& builder) : Rewriter(builder), doubt_(builder.boolean(false)) {}

  /// Of two values of the original code.
  Value differ(Value left, Value right) {
    if (!isFloat(m_.scalarOf(left))) return unequal(mapped(left), mapped(right));
    const Value allowed = b_.compute(Op::Mul, {add(errorOf(left), errorOf(right)), real(kMargin)});
    return b_.compute(Op::Lt, {allowed, distance(mapped(left), mapped(right))});
  }

  /// Whether rounding may have done more than the errors say.
  Value doubt() const { return doubt_; }

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (const auto* node = stmt.as<Compute>()) return {compute(*node, stmt.results[0])};
    if (const auto* node = stmt.as<If>()) return branch(*node, stmt.results);
    // Errors are not followed through loops, arrays and passes.
    bool loses = !stmt.is<Check>() && std::ranges::any_of(stmt.inputs, [&](Value v) { return errors_.contains(v); });
    walk({&stmt}, [&](const Stmt& inner) { loses |= inner.is<Compute>() && rounds(*inner.as<Compute>()); });
    doubtIf(b_.boolean(loses));
    Rewriter plain(b_);
    plain.bind(stmt.inputs, mapped(stmt.inputs));
    plain.run({&stmt});
    return plain.mapped(stmt.results);
  }

 private:
  /// One rule serves every operation: move each operand to the ends of its range, and see how far the result moves.
  Value compute(const Compute& node, Value name) {
    const Compute exact{node.op, node.type, mapped(node.operands)};
    const Value result = b_.emit(exact)[0];
    Value error = rounds(node) ? roundingOf(node, result) : Value{};
    for (size_t i = 0; i < node.operands.size(); ++i) {
      if (!errors_.contains(node.operands[i])) continue;
      const Value low = withOperandMoved(exact, i, Op::Sub, errorOf(node.operands[i]));
      const Value high = withOperandMoved(exact, i, Op::Add, errorOf(node.operands[i]));
      if (isFloat(node.type)) {
        const Value moved = b_.compute(Op::Max, {distance(low, result), distance(high, result)});
        error = error ? add(error, moved) : moved;
      } else {
        doubtIf(b_.compute(Op::Or, {unequal(low, result), unequal(high, result)}));
      }
    }
    // These two can change inside a range at whose ends they agree.
    if (node.op == Op::Eq) doubtIfClose(node.operands[0], node.operands[1]);
    if (node.op == Op::Cast && node.type == Scalar::Bool)
      doubtIfClose(node.operands[0], m_.zero(m_.typeOf(node.operands[0])));
    if (error) {
      errors_[name] = error;
      doubtIf(b_.negation(b_.compute(Op::Lt, {error, real(INFINITY)})));
    }
    return result;
  }

  Values branch(const If& node, const Values& names) {
    const Value before = doubt_;
    const auto arm = [&](const Region& region) {
      doubt_ = before;
      Values results = apply(region, {});
      for (const Value result : region.results) results.push_back(errorOf(result));
      return join(results, {doubt_});
    };
    Values results =
        b_.branch(mapped(node.condition), [&] { return arm(node.then); }, [&] { return arm(node.otherwise); });
    for (size_t i = 0; i < names.size(); ++i) {
      const Value error = results[names.size() + i];
      if (error != real(0)) errors_[names[i]] = error;
    }
    doubt_ = results.back();
    results.resize(names.size());
    return results;
  }

  Value roundingOf(const Compute& node, Value result) {
    const auto [epsilon, least] = precisionOf(node.type);
    const double ulps = isLibraryCall(node.op) ? kUlpsOfLibraryCall : 1;
    const Value relative = b_.compute(Op::Mul, {b_.compute(Op::Abs, {widened(result)}), real(ulps * epsilon)});
    const bool underflows = node.op != Op::Add && node.op != Op::Sub && isFloat(m_.scalarOf(node.operands[0]));
    return underflows ? add(relative, real(least)) : relative;
  }

  Value withOperandMoved(Compute node, size_t index, Op direction, Value by) {
    Value& operand = node.operands[index];
    operand = b_.cast(m_.scalarOf(operand), b_.compute(direction, {widened(operand), by}));
    return b_.emit(std::move(node))[0];
  }

  void doubtIfClose(Value left, Value right) {
    if (!errors_.contains(left) && !errors_.contains(right)) return;
    doubtIf(b_.compute(Op::Lt, {distance(mapped(left), mapped(right)), add(errorOf(left), errorOf(right))}));
  }

  void doubtIf(Value condition) { doubt_ = b_.compute(Op::Or, {doubt_, condition}); }

  Value errorOf(Value original) {
    const auto found = errors_.find(original);
    return found == errors_.end() ? real(0) : found->second;
  }

  /// Zero between equal infinities too.
  Value distance(Value a, Value b) {
    const Value apart = b_.compute(Op::Abs, {b_.compute(Op::Sub, {widened(a), widened(b)})});
    return b_.select(b_.compute(Op::Eq, {a, b}), real(0), apart);
  }

  Value unequal(Value a, Value b) { return b_.negation(b_.compute(Op::Eq, {a, b})); }
  Value add(Value a, Value b) { return b_.compute(Op::Add, {a, b}); }
  Value widened(Value value) { return b_.cast(Scalar::F64, value); }
  Value real(double number) { return m_.constant(Scalar::F64, std::bit_cast<Word>(number)); }

  /// An `f64` for each float of the original code that may be inexact.
  std::unordered_map<Value, Value> errors_;
  Value doubt_;
};

}  // namespace

Comparison compareBeyondRounding(Builder& builder, const Region& code) {
  ErrorTracker tracker(builder);
  Values results = tracker.apply(code, {});
  const size_t leaves = results.size() / 2;
  Value differ = builder.boolean(false);
  for (size_t i = 0; i < leaves; ++i) {
    differ = builder.compute(Op::Or, {differ, tracker.differ(code.results[i], code.results[leaves + i])});
  }
  return {std::move(results), builder.compute(Op::And, {differ, builder.negation(tracker.doubt())})};
}

}  // namespace pipec::checker
