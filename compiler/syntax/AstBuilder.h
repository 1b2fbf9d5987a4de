// Turns ANTLR's parse tree into the syntax tree. BuildStatement.cpp and BuildExpression.cpp each define a half.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/syntax/Ast.h"
#include "compiler/syntax/ParseTree.h"

namespace pipec::syntax {

class AstBuilder {
 public:
  explicit AstBuilder(const Source& source) : source_(source) {}

  std::vector<ast::Stmt> statements(P::StatementsContext* context);

 private:
  using Rule = antlr4::ParserRuleContext;
  using Node = antlr4::tree::ParseTree;

  /// Counts levels of the tree for as long as it lives. The parser reads a chain such as `a + b + c` in a loop, yet
  /// each link is a level for everything that walks the tree later.
  class Descent {
   public:
    Descent(AstBuilder& builder, size_t levels, Rule* where);
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;
    ~Descent() { depth_ -= levels_; }

   private:
    size_t& depth_;
    size_t levels_;
  };

  Range range(Rule* rule) const { return rangeOf(source_, rule->start, rule->stop); }
  Range range(antlr4::Token* token) const { return rangeOf(source_, token); }
  ast::Name name(antlr4::Token* token) const;

  // BuildStatement.cpp
  decltype(ast::Stmt::node) statement(P::StatementContext* context);
  ast::Define definition(P::FunctionStatementContext* context);
  ast::Define externDefinition(P::ExternStatementContext* context);
  ast::Param param(P::ParamStatementContext* context);
  ast::Assign assignment(P::ExpressionStatementContext* context);
  ast::For forLoop(P::ForStatementContext* context);
  ast::While whileLoop(P::WhileStatementContext* context);
  ast::Function function(P::ParametersContext* parameters, P::TypeContext* result, Node* body);
  ast::Pattern binding(P::PatternContext* context);
  ast::Pattern pattern(P::PatternContext* context);
  ast::TypeExpr type(P::TypeContext* context);
  std::optional<ast::TypeExpr> optionalType(P::TypeContext* context);

  // BuildExpression.cpp
  ast::Expr expression(Node* node);
  ast::ExprPtr boxed(Node* node);
  std::vector<ast::Expr> expressions(P::ExpressionsContext* context);
  ast::Expr token(antlr4::Token* token);
  ast::Expr lambda(P::LambdaContext* context);
  ast::Expr pipeline(P::PipelineContext* context);
  ast::Expr prefixed(Rule* context);
  ast::Expr chain(Rule* context);
  ast::Expr postfix(P::PostfixContext* context);
  decltype(ast::Expr::node) suffix(ast::ExprPtr operand, P::SuffixContext* context);
  decltype(ast::Expr::node) subscripts(ast::ExprPtr array, P::IndexSuffixContext* context);
  ast::Expr primary(P::PrimaryContext* context);
  ast::Record record(P::FieldsContext* context);
  ast::If conditional(P::IfPrimaryContext* context);

  const Source& source_;
  size_t depth_ = 0;
  /// Names in the order they were met, so that those of a function or a loop are the tail added while it was built.
  std::vector<std::string> mentioned_;
  std::vector<std::string> assigned_;
};

/// Throws `CompileError` at the first field whose name an earlier one has.
void requireDistinctFields(std::span<const ast::Name> fields);

}  // namespace pipec::syntax
