#include "compiler/check/eval/Statement.h"

#include <span>

#include "compiler/check/eval/Assignment.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/Expression.h"
#include "compiler/check/eval/Loop.h"
#include "compiler/check/eval/Names.h"
#include "compiler/check/eval/Ports.h"
#include "compiler/check/eval/Shapes.h"

namespace pipec::checker {
namespace {

/// The part of an annotation that belongs to one name of its pattern, if that has lengths.
FunctionPtr shapeFor(const ast::Pattern& name, const ast::Pattern& pattern, const Type& type) {
  if (!hasLengths(type)) return nullptr;
  if (&name == &pattern) return share({.body = type});
  for (const auto [inner, part] : llvm::zip(pattern.parts, type.parts)) {
    if (FunctionPtr shape = shapeFor(name, inner, part)) return shape;
  }
  return nullptr;
}

/// Holds each variable that has been assigned to the lengths in its annotation.
void keepShapes(Context& cx, Scope& scope, Scope::Moment since) {
  if (cx.declaredLengths.empty()) return;
  for (const auto& [slot, value] : scope.assignedSince(since)) {
    const FunctionPtr& shape = scope.bindings()[slot].shape;
    if (shape) scope.assign(slot, conform(cx, value, std::get<Type>(shape->body)));
  }
}

class Executor {
 public:
  Executor(Context& cx, Scope& scope, Flow flow) : cx_(cx), scope_(scope), flow_(flow) {}

  void operator()(const ast::Input&) { cx_.fail(kNotAtTopLevel, "input"); }
  void operator()(const ast::Output&) { cx_.fail(kNotAtTopLevel, "output"); }
  void operator()(const ast::Alias&) { cx_.fail(kNotAtTopLevel, "type"); }
  void operator()(const ast::Param&) { cx_.fail(kNotAtTopLevel, "param"); }
  void operator()(const ast::Import&) { cx_.fail(kNotAtTopLevel, "import"); }
  void operator()(const ast::For& n) { executeFor(cx_, scope_, n, flow_); }
  void operator()(const ast::While& n) { executeWhile(cx_, scope_, n, flow_); }
  void operator()(const ast::Expr& n) { execute(cx_, scope_, n, flow_); }

  void operator()(const ast::Break&) {
    if (!flow_.breaks) cx_.fail(kMisplacedBreak, "break");
    executeBreak(cx_, scope_);
  }

  void operator()(const ast::Define& n) {
    if (n.exported) cx_.fail(kNotAtTopLevel, "export");
    define(cx_, scope_, n);
  }

  void operator()(const ast::Let& n) {
    const Type type = n.type ? resolveType(cx_, scope_, *n.type) : Type();
    const Value value = n.type ? evaluateAs(cx_, scope_, n.value, type) : evaluate(cx_, scope_, n.value);
    if (value.isNothing()) cx_.fail(kNoValue);
    if (!n.assignable) return bindPattern(cx_, scope_, n.pattern, value);
    destructure(cx_, n.pattern, value, [&](const ast::Pattern& name, const Value& part) {
      Binding& variable = scope_.bind(name.name, Binding::Kind::Variable, settle(cx_, part));
      variable.shape = shapeFor(name, n.pattern, type);
      cx_.note(name.range, variable.value);
    });
  }

  void operator()(const ast::Assign& n) { executeAssignment(cx_, scope_, n); }

 private:
  Context& cx_;
  Scope& scope_;
  Flow flow_;
};

/// `continue` is no keyword, so a script may have a name that is spelt so.
bool isContinue(const Scope& scope, const ast::Expr& expr) {
  const auto* variable = std::get_if<ast::Variable>(&expr.node);
  return variable && variable->name == kContinue && !scope.find(kContinue);
}

void executeAll(Context& cx, Scope& scope, std::span<const ast::Stmt> statements, Flow flow) {
  for (size_t i = 0; i < statements.size(); ++i) {
    if (flow.breaks && mayHaveLeftRound(cx, scope)) {
      const auto level = cx.deeper();
      return unlessLeftRound(cx, scope, [&] { executeAll(cx, scope, statements.subspan(i), flow); });
    }
    execute(cx, scope, statements[i], flow);
  }
}

}  // namespace

void define(Context& cx, Scope& scope, const ast::Define& definition) {
  limits::spend(limits::cost::kObject);
  Closure closure{&definition.function, scope.capture(definition.function.mentions)};
  bindOverload(cx, scope, {definition.name.text, std::move(closure)}, *definition.name.range.source);
}

void execute(Context& cx, Scope& scope, const ast::Stmt& stmt, Flow flow) {
  const auto blame = cx.at(stmt.range);
  limits::spend(limits::cost::kObject);
  const Scope::Moment before = scope.now();
  std::visit(Executor(cx, scope, flow), stmt.node);
  if (std::holds_alternative<ast::Assign>(stmt.node)) keepShapes(cx, scope, before);
}

void execute(Context& cx, Scope& scope, const ast::Expr& expr, Flow flow) {
  const auto blame = cx.at(expr.range);
  if (const auto* block = std::get_if<ast::Block>(&expr.node)) {
    const auto level = cx.deeper();
    const Scope::Block names(scope);
    executeAll(cx, scope, block->statements, flow);
  } else if (const auto* choice = std::get_if<ast::If>(&expr.node)) {
    evaluateIf(cx, scope, *choice, [&](const ast::Expr& arm) {
      execute(cx, scope, arm, flow);
      return Value();
    });
  } else if (flow.breaks && isContinue(scope, expr)) {
    executeContinue(cx, scope);
  } else if (const Value value = evaluate(cx, scope, expr); flow.prints && !value.isNothing()) {
    print(cx, value);
  }
}

Value evaluateBlock(Context& cx, Scope& scope, const ast::Block& block, const Type* expected) {
  const Scope::Block names(scope);
  const std::span statements = block.statements;
  const auto* last = statements.empty() ? nullptr : std::get_if<ast::Expr>(&statements.back().node);
  executeAll(cx, scope, statements.first(statements.size() - (last ? 1 : 0)), {});
  return last ? evaluate(cx, scope, *last, expected) : Value();
}

}  // namespace pipec::checker
