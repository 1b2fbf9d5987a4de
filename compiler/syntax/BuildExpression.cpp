#include <memory>
#include <utility>

#include "compiler/limits/Limits.h"
#include "compiler/syntax/AstBuilder.h"
#include "compiler/syntax/Diagnostics.h"
#include "compiler/syntax/Literal.h"
#include "compiler/syntax/Token.h"

namespace pipec::syntax {
namespace {

ast::ExprPtr box(ast::Expr expr) { return std::make_unique<ast::Expr>(std::move(expr)); }

antlr4::Token* symbolOf(antlr4::tree::ParseTree* leaf) {
  return static_cast<antlr4::tree::TerminalNode*>(leaf)->getSymbol();
}

}  // namespace

AstBuilder::Descent::Descent(AstBuilder& builder, size_t levels, Rule* where)
    : depth_(builder.depth_), levels_(levels) {
  if (depth_ + levels > limits::kSyntaxDepth) fail(builder.range(where), kTooDeep, limits::kSyntaxDepth, "levels");
  depth_ += levels;
}

/// Takes a rule at any level of precedence, or a block.
ast::Expr AstBuilder::expression(Node* node) {
  // A level that has no operator of its own only wraps the next.
  while (node->children.size() == 1) node = node->children.front();
  if (node->children.empty()) return token(symbolOf(node));

  auto* rule = static_cast<Rule*>(node);
  Descent descent(*this, 1, rule);
  switch (rule->getRuleIndex()) {
    case P::RuleLambda: return lambda(static_cast<P::LambdaContext*>(rule));
    case P::RulePipeline: return pipeline(static_cast<P::PipelineContext*>(rule));
    case P::RuleNegation:
    case P::RuleUnary: return prefixed(rule);
    case P::RulePostfix: return postfix(static_cast<P::PostfixContext*>(rule));
    case P::RulePrimary: return primary(static_cast<P::PrimaryContext*>(rule));
    case P::RuleBlock: return {range(rule), ast::Block{statements(static_cast<P::BlockContext*>(rule)->statements())}};
    default: return chain(rule);
  }
}

/// Null for a part that is left out.
ast::ExprPtr AstBuilder::boxed(Node* node) { return node ? box(expression(node)) : nullptr; }

std::vector<ast::Expr> AstBuilder::expressions(P::ExpressionsContext* context) {
  std::vector<ast::Expr> result;
  if (!context) return result;
  for (P::ExpressionContext* item : context->items) result.push_back(expression(item));
  return result;
}

ast::Expr AstBuilder::token(antlr4::Token* token) {
  Range at = range(token);
  switch (token->getType()) {
    case P::INTEGER: return {at, readInteger(at)};
    case P::FLOAT: return {at, readFloat(at)};
    case P::CHARACTER: return {at, readCharacter(at)};
    case P::TEXT: return {at, readText(at)};
    case P::TRUE: return {at, ast::Boolean{true}};
    case P::FALSE: return {at, ast::Boolean{false}};
    case P::BARE_OPERATOR: return {at, ast::Operator{*binaryOpSpelled(textOf(at))}};
    default: return {at, ast::Variable{mentioned_.emplace_back(textOf(at))}};
  }
}

ast::Expr AstBuilder::lambda(P::LambdaContext* context) {
  ast::Function result = function(context->parameters(), nullptr, context->expression());
  if (context->PARAMETER_NAME()) {
    ast::Name only = name(context->start);
    result.parameters.push_back({.pattern = {.range = only.range, .name = only.text}});
  }
  return {range(context), std::move(result)};
}

ast::Expr AstBuilder::pipeline(P::PipelineContext* context) {
  Descent descent(*this, context->stages.size() - 1, context);
  ast::Expr result = expression(context->disjunction());
  for (P::StageContext* stage : context->stages) {
    ast::Call call{.callee = stage->NAME() ? boxed(stage->NAME()) : boxed(stage->expression())};
    if (stage->arguments()) call.arguments = expressions(stage->arguments()->expressions());
    call.arguments.insert(call.arguments.begin(), std::move(result));
    result = {range(stage), std::move(call)};
  }
  return result;
}

ast::Expr AstBuilder::prefixed(Rule* context) {
  size_t type = context->start->getType();
  ast::UnaryOp op = ast::UnaryOp::Not;
  if (type == P::MINUS) op = ast::UnaryOp::Negate;
  if (type == P::TILDE) op = ast::UnaryOp::Invert;
  return {range(context), ast::Unary{op, boxed(context->children.back())}};
}

/// Operands with binary operators between them, grouped to the left.
ast::Expr AstBuilder::chain(Rule* context) {
  const std::vector<Node*>& parts = context->children;
  Descent descent(*this, parts.size() / 2 - 1, context);
  ast::Expr result = expression(parts.front());
  for (size_t i = 1; i < parts.size(); i += 2) {
    Range op = range(symbolOf(parts[i]));
    auto* right = static_cast<Rule*>(parts[i + 1]);
    ast::Binary binary{*binaryOpSpelled(textOf(op)), op, box(std::move(result)), boxed(right)};
    result = {rangeOf(source_, context->start, right->stop), std::move(binary)};
  }
  return result;
}

ast::Expr AstBuilder::postfix(P::PostfixContext* context) {
  Descent descent(*this, context->suffixes.size() - 1, context);
  ast::Expr result = expression(context->primary());
  for (P::SuffixContext* next : context->suffixes) {
    result = {rangeOf(source_, context->start, next->stop), suffix(box(std::move(result)), next)};
  }
  return result;
}

decltype(ast::Expr::node) AstBuilder::suffix(ast::ExprPtr operand, P::SuffixContext* context) {
  if (auto* call = as<P::CallSuffixContext>(context)) {
    return ast::Call{std::move(operand), expressions(call->arguments()->expressions())};
  }
  if (auto* index = as<P::IndexSuffixContext>(context)) return subscripts(std::move(operand), index);
  Range field = range(context->stop);
  if (context->stop->getType() == P::POSITION) ++field.begin;
  return ast::Field{std::move(operand), {std::string(textOf(field)), field}};
}

decltype(ast::Expr::node) AstBuilder::subscripts(ast::ExprPtr array, P::IndexSuffixContext* context) {
  const std::vector<P::SubscriptContext*>& items = context->subscripts()->items;
  Descent descent(*this, items.size() - 1, context);
  const Range whole = rangeOf(source_, static_cast<Rule*>(context->parent)->start, context->stop);
  int depth = 0;
  for (P::SubscriptContext* item : items) {
    ast::ExprPtr first = boxed(item->expression());
    if (P::SliceContext* slice = item->slice()) {
      array =
          box({whole, ast::Slice{std::move(array), std::move(first), boxed(slice->end), boxed(slice->step), depth++}});
    } else {
      array = box({whole, ast::Index{std::move(array), std::move(first), depth}});
    }
  }
  return std::move(array->node);
}

ast::Expr AstBuilder::primary(P::PrimaryContext* context) {
  Range at = range(context);
  if (auto* tuple = as<P::TuplePrimaryContext>(context)) {
    std::vector<ast::Expr> items = expressions(tuple->expressions());
    if (items.size() == 1) return std::move(items.front());
    return {at, ast::Tuple{std::move(items)}};
  }
  if (auto* array = as<P::ArrayPrimaryContext>(context)) return {at, ast::Array{expressions(array->expressions())}};
  if (auto* fields = as<P::RecordPrimaryContext>(context)) return {at, record(fields->fields())};
  return {at, conditional(static_cast<P::IfPrimaryContext*>(context))};
}

ast::Record AstBuilder::record(P::FieldsContext* context) {
  ast::Record result;
  for (P::FieldContext* field : context->items) {
    result.names.push_back(field->NAME() ? name(field->start) : ast::Name{});
    result.values.push_back(expression(field->expression()));
  }
  requireDistinctFields(result.names);
  return result;
}

ast::If AstBuilder::conditional(P::IfPrimaryContext* context) {
  ast::If result;
  for (P::ArmContext* arm : context->arms()->items) {
    result.conditions.push_back(expression(arm->expression()));
    result.arms.push_back(expression(arm->block()));
  }
  if (context->block()) result.arms.push_back(expression(context->block()));
  return result;
}

}  // namespace pipec::syntax
