#include "compiler/check/eval/ErrorLog.h"

#include <algorithm>
#include <exception>

#include "compiler/ir/Diagnostics.h"

namespace pipec::checker {
namespace {

struct FollowOnError : std::exception {};

void markBroken(Scope& scope, std::string_view name) { scope.bind(name, Binding::Kind::Broken, {}); }

void markBroken(Scope& scope, const ast::Pattern& pattern) {
  for (const ast::Pattern& part : pattern.parts) markBroken(scope, part);
  if (pattern.parts.empty()) markBroken(scope, pattern.name);
}

void markLengthsBroken(Scope& scope, const ast::TypeExpr& type) {
  for (const ast::TypeExpr& part : type.parts) markLengthsBroken(scope, part);
  const auto* length = type.length ? std::get_if<ast::Variable>(&type.length->node) : nullptr;
  if (length && !scope.find(length->name)) markBroken(scope, length->name);
}

void markBroken(Scope& scope, const ast::Stmt& stmt) {
  if (const auto* input = std::get_if<ast::Input>(&stmt.node)) {
    markBroken(scope, input->name.text);
    markLengthsBroken(scope, input->type);
  }
  if (const auto* param = std::get_if<ast::Param>(&stmt.node)) markBroken(scope, param->name.text);
  if (const auto* output = std::get_if<ast::Output>(&stmt.node)) markBroken(scope, output->name.text);
  if (const auto* alias = std::get_if<ast::Alias>(&stmt.node)) markBroken(scope, alias->name.text);
  if (const auto* define = std::get_if<ast::Define>(&stmt.node)) markBroken(scope, define->name.text);
  if (const auto* let = std::get_if<ast::Let>(&stmt.node)) markBroken(scope, let->pattern);
  // Assigning an unknown name was meant to define it.
  if (const auto* assign = std::get_if<ast::Assign>(&stmt.node)) {
    for (const std::string& name : assign->variables) {
      if (!scope.find(name)) markBroken(scope, name);
    }
  }
}

}  // namespace

void ErrorLog::attempt(Context& cx, Scope& scope, const ParsedStatement& statement,
                       const std::function<void(const ast::Stmt&)>& check) {
  if (const auto* broken = std::get_if<BrokenStatement>(&statement)) {
    for (const CompileError& error : broken->errors) add(error);
    for (const std::string_view name : broken->names) markBroken(scope, name);
    checks_ &= !broken->isImport;
    return;
  }
  if (!checks_) return;

  const auto& stmt = std::get<ast::Stmt>(statement);
  const Frame frame{scope, nullptr};
  const llvm::SaveAndRestore<const Frame*> outermost(cx.frame, &frame);
  const Scope::Moment before = scope.now();
  try {
    return check(stmt);
  } catch (const CompileError& error) {
    add(error);
    // Any name might have come from the import, and the budget of steps is the whole script's.
    const bool isPastLimit = error.id() == kTooComplex.id || error.id() == ir::kTooLarge.id;
    checks_ &= !std::holds_alternative<ast::Import>(stmt.node) && !isPastLimit;
  } catch (const FollowOnError&) {
    cx.calls.clear();
  }
  // An abandoned branch or loop leaves them with values that exist only inside it.
  scope.undoAssignments(before);
  markBroken(scope, stmt);
}

void ErrorLog::add(const CompileError& error) {
  // A fault in a function is found again at each call.
  const auto isSame = [&](const CompileError& other) {
    return other.range().source == error.range().source && other.range().begin == error.range().begin;
  };
  if (errors_.size() < kMaxErrors && std::ranges::none_of(errors_, isSame)) errors_.push_back(error);
  checks_ &= errors_.size() < kMaxErrors;
}

void requireIntact(const Binding* binding) {
  if (binding && binding->kind == Binding::Kind::Broken) throw FollowOnError();
}

}  // namespace pipec::checker
