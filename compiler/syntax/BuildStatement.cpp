#include <algorithm>
#include <memory>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "compiler/syntax/AstBuilder.h"
#include "compiler/syntax/Diagnostics.h"
#include "compiler/syntax/Literal.h"
#include "compiler/syntax/Token.h"

namespace pipec::syntax {
namespace {

constexpr std::string_view kWildcard = "_";

/// The sorted names from `first` on. Repeats leave the list too, so that enclosing scopes do not sort them again.
std::vector<std::string> distinctTail(std::vector<std::string>& names, size_t first) {
  auto tail = [&] { return names.begin() + static_cast<std::ptrdiff_t>(first); };
  std::sort(tail(), names.end());
  names.erase(std::unique(tail(), names.end()), names.end());
  return {tail(), names.end()};
}

void requireDistinctNames(const ast::Pattern& pattern, std::unordered_set<std::string>& seen) {
  for (const ast::Pattern& part : pattern.parts) requireDistinctNames(part, seen);
  if (!pattern.parts.empty() || pattern.name == kWildcard) return;
  if (!seen.insert(pattern.name).second) fail(pattern.range, kRepeatedName, pattern.name);
}

/// Null unless the expression is a variable with only indices and fields after it.
const ast::Variable* ownerOf(const ast::Expr& part) {
  if (const auto* index = std::get_if<ast::Index>(&part.node))
    return index->depth == 0 ? ownerOf(*index->array) : nullptr;
  if (const auto* field = std::get_if<ast::Field>(&part.node)) return ownerOf(*field->object);
  return std::get_if<ast::Variable>(&part.node);
}

/// A target is parsed as an expression, because only the `=` after it shows what it is.
void checkTarget(const ast::Expr& target, std::unordered_set<std::string>& whole, std::vector<std::string>& variables) {
  if (const auto* tuple = std::get_if<ast::Tuple>(&target.node)) {
    for (const ast::Expr& item : tuple->items) checkTarget(item, whole, variables);
    return;
  }
  const ast::Variable* owner = ownerOf(target);
  const bool isWhole = std::holds_alternative<ast::Variable>(target.node);
  if (!owner || (owner->name == kWildcard && !isWhole)) fail(target.range, kNotAssignable);
  if (owner->name == kWildcard) return;
  if (isWhole && !whole.insert(owner->name).second) fail(target.range, kRepeatedName, owner->name);
  variables.push_back(owner->name);
}

}  // namespace

void requireDistinctFields(std::span<const ast::Name> fields) {
  std::unordered_set<std::string_view> seen;
  for (const ast::Name& field : fields) {
    if (!field.text.empty() && !seen.insert(field.text).second) fail(field.range, kRepeatedField, field.text);
  }
}

ast::Name AstBuilder::name(antlr4::Token* token) const { return {std::string(textOf(range(token))), range(token)}; }

std::vector<ast::Stmt> AstBuilder::statements(P::StatementsContext* context) {
  std::vector<ast::Stmt> result;
  for (P::StatementContext* item : context->items) result.push_back({range(item), statement(item)});
  return result;
}

decltype(ast::Stmt::node) AstBuilder::statement(P::StatementContext* context) {
  if (auto* s = as<P::InputStatementContext>(context)) {
    ast::Input input{name(s->NAME()->getSymbol()), type(s->type()), std::nullopt};
    if (s->expression()) input.fallback = expression(s->expression());
    return input;
  }
  if (auto* s = as<P::OutputStatementContext>(context)) {
    return ast::Output{name(s->NAME()->getSymbol()), optionalType(s->type()), expression(s->expression())};
  }
  if (auto* s = as<P::LetStatementContext>(context)) {
    bool assignable = s->start->getType() == P::VAR;
    return ast::Let{assignable, binding(s->pattern()), optionalType(s->type()), expression(s->expression())};
  }
  if (auto* s = as<P::FunctionStatementContext>(context)) return definition(s);
  if (auto* s = as<P::ExternStatementContext>(context)) return externDefinition(s);
  if (auto* s = as<P::TypeStatementContext>(context)) return ast::Alias{name(s->NAME()->getSymbol()), type(s->type())};
  if (auto* s = as<P::ParamStatementContext>(context)) return param(s);
  if (auto* s = as<P::ImportStatementContext>(context)) return ast::Import{readText(range(s->stop)).bytes};
  if (auto* s = as<P::ForStatementContext>(context)) return forLoop(s);
  if (auto* s = as<P::WhileStatementContext>(context)) return whileLoop(s);
  if (as<P::BreakStatementContext>(context)) return ast::Break{};

  auto* s = static_cast<P::ExpressionStatementContext*>(context);
  if (s->op) return assignment(s);
  return expression(s->left);
}

ast::Define AstBuilder::definition(P::FunctionStatementContext* context) {
  Node* body = context->functionBody()->children.back();
  ast::Define result{name(context->NAME()->getSymbol()), function(context->parameters(), context->type(), body)};
  if (P::ExportedContext* exported = context->exported()) {
    result.exported = {.threads = boxed(exported->expression())};
    if (exported->NAME()) result.exported->level = name(exported->NAME()->getSymbol());
  }
  return result;
}

ast::Define AstBuilder::externDefinition(P::ExternStatementContext* context) {
  const size_t firstMention = mentioned_.size();
  ast::Function function;
  auto declared = std::make_unique<ast::ExternDeclaration>();
  std::unordered_set<std::string> seen;
  const auto add = [&](P::ExternParameterContext* own, Node* value, bool isOutput) {
    const ast::ExternParameter& added =
        declared->parameters.emplace_back(name(own->start), type(own->type()), boxed(value), isOutput);
    ast::Parameter passed{{added.name.range, added.name.text}};
    requireDistinctNames(passed.pattern, seen);
    // A length in a kernel's type may be a new name, which only the call can bind.
    if (textOf(added.type.range).find(';') == std::string_view::npos) passed.type = type(own->type());
    if (added.isPassed()) function.parameters.push_back(std::move(passed));
  };
  if (P::ExternFunctionContext* own = context->externFunction()) {
    declared->name = name(own->NAME()->getSymbol());
    if (auto* list = own->externParameters()) {
      for (P::ExternParameterContext* item : list->items) add(item, nullptr, false);
    }
    declared->result = type(own->type());
    function.result = type(own->type());
    if (own->functionBody()) declared->body = boxed(own->functionBody()->children.back());
  } else {
    P::ExternKernelContext* kernel = context->externKernel();
    declared->name = name(kernel->NAME()->getSymbol());
    if (auto* list = kernel->kernelParameters()) {
      for (auto* item : list->items) add(item->externParameter(), item->expression(), item->OUTPUT() != nullptr);
    }
    declared->launch = std::make_unique<ast::Expr>(range(kernel->fields()), record(kernel->fields()));
    declared->body = boxed(kernel->expression());
  }
  declared->file = {readText(range(context->file)).bytes, range(context->file)};
  declared->symbol = context->symbol ? readText(range(context->symbol)).bytes : declared->name.text;
  const ast::Name own = declared->name;
  function.body = std::make_unique<ast::Expr>(own.range, ast::Extern{std::move(declared)});
  function.mentions = distinctTail(mentioned_, firstMention);
  return {own, std::move(function)};
}

ast::Param AstBuilder::param(P::ParamStatementContext* context) {
  P::ParamRestContext* rest = context->paramRest();
  ast::Param result{name(context->NAME()->getSymbol()), optionalType(rest ? rest->type() : nullptr), std::nullopt};
  if (P::ExpressionContext* value = rest ? rest->expression() : context->expression()) result.value = expression(value);
  return result;
}

ast::Assign AstBuilder::assignment(P::ExpressionStatementContext* context) {
  ast::Expr target = expression(context->left);
  std::unordered_set<std::string> whole;
  std::vector<std::string> variables;
  checkTarget(target, whole, variables);
  assigned_.insert(assigned_.end(), variables.begin(), variables.end());
  std::optional<ast::Assign::Update> update;
  if (context->op->getType() == P::UPDATE) {
    const std::string_view spelled = textOf(range(context->op));
    update = {binaryOpSpelled(spelled.substr(0, spelled.size() - 1)).value(), range(context->op)};
  }
  return {std::move(target), update, expression(context->right), std::move(variables)};
}

ast::For AstBuilder::forLoop(P::ForStatementContext* context) {
  ast::Pattern item = binding(context->pattern());
  ast::Expr items = expression(context->expression());
  size_t first = assigned_.size();
  return {std::move(item), std::move(items), expression(context->block()), distinctTail(assigned_, first)};
}

ast::While AstBuilder::whileLoop(P::WhileStatementContext* context) {
  size_t first = assigned_.size();
  return {expression(context->expression()), expression(context->block()), distinctTail(assigned_, first)};
}

ast::Function AstBuilder::function(P::ParametersContext* parameters, P::TypeContext* result, Node* body) {
  size_t first = mentioned_.size();
  std::vector<ast::Parameter> built;
  if (parameters) {
    std::unordered_set<std::string> seen;
    for (P::ParameterContext* item : parameters->items) {
      built.push_back({pattern(item->pattern()), optionalType(item->type())});
      requireDistinctNames(built.back().pattern, seen);
    }
  }
  return {std::move(built), optionalType(result), boxed(body), distinctTail(mentioned_, first)};
}

ast::Pattern AstBuilder::binding(P::PatternContext* context) {
  ast::Pattern result = pattern(context);
  std::unordered_set<std::string> seen;
  requireDistinctNames(result, seen);
  return result;
}

ast::Pattern AstBuilder::pattern(P::PatternContext* context) {
  Descent descent(*this, 1, context);
  if (!context->patterns()) return {.range = range(context), .name = name(context->start).text};
  ast::Pattern result{.range = range(context)};
  for (P::PatternContext* item : context->patterns()->items) result.parts.push_back(pattern(item));
  if (result.parts.size() == 1) return std::move(result.parts.front());
  return result;
}

ast::TypeExpr AstBuilder::type(P::TypeContext* context) {
  using Kind = ast::TypeExpr::Kind;
  Descent descent(*this, 1, context);
  ast::TypeExpr result{.kind = Kind::Named, .range = range(context)};
  if (auto* array = as<P::ArrayTypeContext>(context)) {
    result.kind = Kind::Array;
    result.parts.push_back(type(array->type()));
    result.length = boxed(array->expression());
  } else if (auto* tuple = as<P::TupleTypeContext>(context)) {
    result.kind = Kind::Tuple;
    for (P::TypeContext* item : tuple->types()->items) result.parts.push_back(type(item));
    if (result.parts.size() == 1) return std::move(result.parts.front());
  } else if (auto* record = as<P::RecordTypeContext>(context)) {
    result.kind = Kind::Record;
    for (P::FieldTypeContext* field : record->fieldTypes()->items) {
      result.fields.push_back(name(field->start));
      result.parts.push_back(type(field->type()));
      result.parts.back().filler = boxed(field->expression());
    }
    requireDistinctFields(result.fields);
  } else {
    result.name = textOf(result.range);
    mentioned_.push_back(result.name);
  }
  return result;
}

std::optional<ast::TypeExpr> AstBuilder::optionalType(P::TypeContext* context) {
  if (!context) return std::nullopt;
  return type(context);
}

}  // namespace pipec::syntax
