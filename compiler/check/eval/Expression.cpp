#include "compiler/check/eval/Expression.h"

#include <limits>

#include "compiler/check/eval/Arithmetic.h"
#include "compiler/check/eval/Arrays.h"
#include "compiler/check/eval/Branch.h"
#include "compiler/check/eval/Call.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/Externs.h"
#include "compiler/check/eval/Names.h"
#include "compiler/check/eval/Operators.h"
#include "compiler/check/eval/Parts.h"
#include "compiler/check/eval/Statement.h"
#include "compiler/check/eval/Suggestions.h"
#include "compiler/limits/Limits.h"

namespace pipec::checker {
namespace {

/// `i32.min` and its kin.
std::optional<Word> limitOf(const Type& type, std::string_view name) {
  if (type.kind != Type::Kind::Scalar || type.is(Scalar::Bool) || (name != "min" && name != "max")) return std::nullopt;
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Word end = Literal(name == "min" ? -kInfinity : kInfinity).cast(type.scalar);
  // The finite float of greatest magnitude has the bits just below an infinity's.
  return isFloat(type.scalar) ? end - 1 : end;
}

class Evaluator {
 public:
  Evaluator(Context& cx, Scope& scope, const Source& source, const Type* expected)
      : cx_(cx), scope_(scope), source_(source), expected_(expected) {}

  Value operator()(const ast::Integer& n) { return checkedLiteral(cx_, Literal::ofDigits(n.digits, n.radix)); }
  Value operator()(const ast::Float& n) { return Literal(n.value); }
  Value operator()(const ast::Boolean& n) { return cx_.typed(cx_.builder.boolean(n.value)); }
  Value operator()(const ast::Text& n) { return source_.library ? Value(Message{n.bytes}) : textArray(cx_, n.bytes); }
  Value operator()(const ast::Operator& n) { return share({spelling(n.op), n.op}); }
  Value operator()(const ast::Function& n) { return share({.body = Closure{&n, scope_.capture(n.mentions)}}); }
  Value operator()(const ast::Extern& n) { return evaluateExtern(cx_, scope_, *n.declaration); }
  Value operator()(const ast::Unary& n) { return applyUnary(cx_, n.op, value(*n.operand)); }
  Value operator()(const ast::Block& n) { return evaluateBlock(cx_, scope_, n, expected_); }

  Value operator()(const ast::Variable& n) {
    if (n.name == kContinue && !scope_.find(kContinue)) cx_.fail(kMisplacedBreak, kContinue);
    return lookUpValue(cx_, scope_, n.name, source_);
  }

  Value operator()(const ast::Binary& n) {
    const Value left = value(*n.left);
    if ((n.op == ast::BinaryOp::And || n.op == ast::BinaryOp::Or) && !left.as<Array>()) return shortCircuit(n, left);
    return binary(n, left);
  }

  Value operator()(const ast::Call& n) {
    const Value function = callee(*n.callee);
    const auto types = parameterTypes(cx_, function, n.arguments.size());
    Values arguments;
    for (size_t i = 0; i < types.size(); ++i)
      arguments.push_back(value(n.arguments[i], types[i] ? &*types[i] : nullptr));
    return call(cx_, function, arguments);
  }

  Value operator()(const ast::Index& n) {
    const Values operands = {value(*n.array), value(*n.index)};
    if (const auto* text = operands[1].as<Array>(); text && text->spelling) {
      const auto blame = cx_.at(n.index->range);
      cx_.fail(kTextIndex, *text->spelling);
    }
    return inRows(operands[0], n.depth, [&](const Value& array) { return subscript(cx_, array, operands[1]); });
  }

  Value operator()(const ast::Slice& n) {
    const Value array = value(*n.array);
    const Value start = n.start ? value(*n.start) : Literal::ofInteger(0);
    const Value stop = n.stop ? value(*n.stop) : Value();
    const Value step = n.step ? value(*n.step) : Value();
    return inRows(array, n.depth, [&](Value slice) {
      if (n.stop) slice = callLibrary(cx_, "_slice_to", {slice, stop});
      if (n.start || !n.stop) slice = callLibrary(cx_, "_slice_from", {slice, start});
      return n.step ? callLibrary(cx_, "stride", {slice, step}) : slice;
    });
  }

  Value operator()(const ast::Field& n) {
    requireNoPrefix(cx_, scope_, n);
    const Value object = value(*n.object);
    const auto blame = cx_.at(n.name.range);
    cx_.note(n.name.range, object);
    const auto* type = object.as<FunctionPtr>() ? std::get_if<Type>(&object.get<FunctionPtr>()->body) : nullptr;
    if (!type) return fieldOf(cx_, object, n.name.text);
    const std::optional<Word> limit = limitOf(*type, n.name.text);
    if (!limit) cx_.fail(kWrongKind, "a number type with `.min` or `.max`", *type);
    return Typed{cx_.module.constant(type->scalar, *limit), type->scalar, type->time};
  }

  Value operator()(const ast::Tuple& n) {
    Fields result;
    for (size_t i = 0; i < n.items.size(); ++i) result.values.push_back(field(std::to_string(i), n.items[i]));
    return whole(std::move(result));
  }

  Value operator()(const ast::Record& n) {
    Fields result;
    const auto set = [&](const std::string& name, const Value& field) {
      if (const auto place = findField(result.names, result.names.size(), name)) {
        result.values[*place] = field;
      } else {
        result.names.push_back(name);
        result.values.push_back(field);
      }
    };
    for (const auto [name, part] : llvm::zip(n.names, n.values)) {
      if (name.text.empty()) {
        const Value copied = record(part);
        for (const auto [own, field] : llvm::zip(copied.get<Fields>().names, copied.get<Fields>().values))
          set(own, field);
      } else {
        set(name.text, field(name.text, part));
      }
    }
    return whole(std::move(result));
  }

  Value operator()(const ast::Array& n) {
    if (n.items.empty()) return emptyArray(cx_);
    const Type* expected = expected_ && expected_->isArray() ? &expected_->item() : nullptr;
    Values items;
    for (const ast::Expr& item : n.items) items.push_back(value(item, expected));
    Array list = listArray(cx_, meet(cx_, items, Bools::Apart, expected));
    list.isList = true;
    list.spellsFloats = !expected && requireCommonType(cx_, items).kind == Type::Kind::Real;
    return list;
  }

  Value operator()(const ast::If& n) {
    const bool hasElse = n.arms.size() > n.conditions.size();
    const auto arm = [&](const ast::Expr& block) {
      const Value result = evaluate(cx_, scope_, block, expected_);
      return hasElse ? result : Value();
    };
    return evaluateIf(cx_, scope_, n, arm, expected_);
  }

 private:
  /// Evaluates a part that must have a value.
  Value value(const ast::Expr& expr, const Type* expected = nullptr) {
    Value result = evaluate(cx_, scope_, expr, expected);
    if (result.isNothing()) {
      const auto blame = cx_.at(expr.range);
      cx_.fail(kNoValue);
    }
    return result;
  }

  /// Applies the subscript to each array that lies so many levels down.
  Value inRows(const Value& rows, int depth, const std::function<Value(const Value&)>& subscript) {
    if (depth == 0) return subscript(rows);
    const auto inRow = [&](const Values& row) { return inRows(row[0], depth - 1, subscript); };
    return eachItem(cx_, {requireArray(cx_, rows)}, [](const Array&) { return true; }, inRow);
  }

  Value callee(const ast::Expr& expr) {
    const auto* variable = std::get_if<ast::Variable>(&expr.node);
    FunctionPtr function = variable ? findFunction(cx_, scope_, variable->name, source_) : nullptr;
    return function ? std::move(function) : value(expr);
  }

  Value field(std::string_view name, const ast::Expr& expr) {
    const std::optional<size_t> place = expected_ ? findField(*expected_, name) : std::nullopt;
    return value(expr, place ? &expected_->parts[*place] : nullptr);
  }

  Value record(const ast::Expr& expr) {
    Value result = value(expr);
    const auto blame = cx_.at(expr.range);
    if (result.type().kind != Type::Kind::Record) cx_.fail(kWrongKind, "a record after `...`", result.type());
    return result;
  }

  Value whole(Fields fields) {
    Value result = std::move(fields);
    requireFewFields(cx_, result.type(), limits::kValueFields);
    return result;
  }

  Value binary(const ast::Binary& n, const Value& left) {
    const Value right = value(*n.right);
    const auto blame = cx_.at(n.opRange);
    return applyBinary(cx_, n.op, left, right);
  }

  Value shortCircuit(const ast::Binary& n, const Value& left) {
    const bool decisive = n.op == ast::BinaryOp::Or;
    if (const auto* fact = left.as<Static>()) return fact->holds == decisive ? left : value(*n.right);

    const auto blame = cx_.at(n.opRange);
    const ir::Value condition = requireBool(cx_, left);
    const Scope::Moment before = scope_.now();
    bool isArray = false;
    const std::function<Value()> decided = [&] { return cx_.typed(cx_.builder.boolean(decisive)); };
    const std::function<Value()> open = [&] {
      const Value right = value(*n.right);
      isArray = right.as<Array>() != nullptr;
      return isArray ? decided() : cx_.typed(requireBool(cx_, right));
    };
    const Value result = branch(cx_, scope_, condition, decisive ? decided : open, decisive ? open : decided);
    if (!isArray) return result;
    // The result is as long as the right operand, so that is needed whatever the left one is.
    scope_.undoAssignments(before);
    return binary(n, left);
  }

  Context& cx_;
  Scope& scope_;
  const Source& source_;
  const Type* expected_;
};

/// The expression that gives a block its value, and so takes the blame for it.
const ast::Expr& resultOf(const ast::Expr& expr) {
  const auto* block = std::get_if<ast::Block>(&expr.node);
  if (!block || block->statements.empty()) return expr;
  const auto* last = std::get_if<ast::Expr>(&block->statements.back().node);
  return last ? resultOf(*last) : expr;
}

}  // namespace

Value evaluate(Context& cx, Scope& scope, const ast::Expr& expr, const Type* expected) {
  const auto blame = cx.at(expr.range);
  const auto level = cx.deeper();
  limits::spend(limits::cost::kStep);
  Value value = std::visit(Evaluator(cx, scope, *expr.range.source, expected), expr.node);
  if (std::holds_alternative<ast::Variable>(expr.node)) cx.note(expr.range, value);
  return value;
}

Value evaluateAs(Context& cx, Scope& scope, const ast::Expr& expr, const Type& type) {
  const Value value = evaluate(cx, scope, expr, &type);
  const auto blame = cx.at(resultOf(expr).range);
  return coerce(cx, value, type);
}

ir::Value evaluateCondition(Context& cx, Scope& scope, const ast::Expr& expr) {
  const auto blame = cx.at(expr.range);
  return requireBool(cx, evaluate(cx, scope, expr));
}

Value evaluateIf(Context& cx, Scope& scope, const ast::If& syntax, const std::function<Value(const ast::Expr&)>& arm,
                 const Type* expected) {
  const auto armAt = [&](size_t i) { return i < syntax.arms.size() ? arm(syntax.arms[i]) : Value(); };
  for (size_t first = 0; first < syntax.conditions.size(); ++first) {
    const Value condition = evaluate(cx, scope, syntax.conditions[first]);
    if (const auto* fact = condition.as<Static>()) {
      if (fact->holds) return armAt(first);
      continue;
    }
    Chain chain{
        .arm = [&](size_t i) { return armAt(first + i); },
        .conditions = syntax.conditions.size() - first,
        .condition = [&](size_t i) { return evaluateCondition(cx, scope, syntax.conditions[first + i]); },
        .expected = expected,
    };
    {
      const auto blame = cx.at(syntax.conditions[first].range);
      chain.first = requireBool(cx, condition);
    }
    return branch(cx, scope, chain);
  }
  return armAt(syntax.conditions.size());
}

}  // namespace pipec::checker
