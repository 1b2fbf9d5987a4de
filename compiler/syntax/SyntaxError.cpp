#include "compiler/syntax/SyntaxError.h"

#include <string>
#include <string_view>

#include "compiler/syntax/Diagnostics.h"
#include "compiler/syntax/Token.h"

namespace pipec::syntax {
namespace {

using antlr4::tree::ParseTree;

/// The innermost rule of this kind that ends with the last token read, and satisfies the test.
template <class Context, class Test>
bool justFinished(antlr4::Parser& parser, Test test) {
  antlr4::Token* last = parser.getTokenStream()->LT(-1);
  for (ParseTree* node = parser.getContext(); !node->children.empty();) {
    node = node->children.back();
    auto* context = as<Context>(node);
    if (context && context->stop == last && test(*context)) return true;
  }
  return false;
}

bool isComparison(std::optional<ast::BinaryOp> op) { return op >= ast::BinaryOp::Eq && op <= ast::BinaryOp::Ge; }

bool startsSuffix(size_t type) {
  return type == P::PAREN_OPEN || type == P::SQUARE_OPEN || type == P::DOT || type == P::POSITION;
}

std::string describeFound(size_t type, Range range) {
  switch (type) {
    case antlr4::Token::EOF: return "the end of the script";
    case P::NEWLINE: return "the end of the line";
    case P::TEXT: return "a string";
    case P::RECORD_OPEN: return "a record";
    case P::PARAMETER_NAME:
    case P::PARAMETERS_OPEN: return "a function, which needs parentheses here";
    default: break;
  }
  bool keyword = type != P::NAME && isWord(range);
  return fmt::format("{}`{}`", keyword ? "the keyword " : "", textOf(range));
}

/// For a closer that did not come, what could have come inside the brackets instead.
std::string describeBeforeCloser(antlr4::Parser& parser, const std::string& closer) {
  size_t rule = parser.getContext()->getRuleIndex();
  size_t last = parser.getTokenStream()->LA(-1);
  if (rule == P::RuleScript || rule == P::RuleBlock) {
    bool started = justFinished<P::StatementsContext>(parser, [](auto&) { return true; }) && last != P::NEWLINE &&
                   last != P::SEMICOLON && last != P::BRACE_OPEN;
    return started ? "the end of the statement" : "a statement";
  }
  bool holdsNames = rule == P::RulePattern || rule == P::RuleLambda || rule == P::RuleStatement || closer == "`}`";
  bool itemIsDue = last == P::COMMA || last == P::PAREN_OPEN || last == P::PARAMETERS_OPEN || last == P::SQUARE_OPEN;
  if (itemIsDue) return (holdsNames ? "a name or " : rule == P::RuleType ? "a type or " : "an expression or ") + closer;
  bool holdsList = rule != P::RuleSuffix && rule != P::RuleStage && !as<P::ArrayTypeContext>(parser.getContext());
  return holdsList ? "`,` or " + closer : closer;
}

std::string describeExpected(antlr4::Parser& parser) {
  antlr4::misc::IntervalSet expected = parser.getExpectedTokensWithinCurrentRule();
  auto expects = [&](size_t type) { return expected.contains(type); };
  size_t rule = parser.getContext()->getRuleIndex();

  if (expects(P::INTEGER)) return "an expression";
  if (expects(P::NAME) && rule == P::RuleType && expects(P::SQUARE_OPEN)) return "a type";
  if (expects(P::NAME) && rule == P::RuleStage) return "a function after `|>`";
  if (expects(P::NAME)) return "a name";
  if (expects(P::TEXT)) return "a path in double quotes";
  if (expects(antlr4::Token::EOF)) return describeBeforeCloser(parser, "");

  std::string choices;
  for (ssize_t type : expected.toList()) {
    std::string quoted = parser.getVocabulary().getLiteralName(type);
    choices += fmt::format("{}`{}`", choices.empty() ? "" : " or ", quoted.substr(1, quoted.size() - 2));
  }
  bool closer = expects(P::PAREN_CLOSE) || expects(P::SQUARE_CLOSE) || expects(P::BRACE_CLOSE);
  return closer ? describeBeforeCloser(parser, choices) : choices;
}

}  // namespace

void failAtCurrentToken(const Source& source, antlr4::Parser& parser) {
  size_t type = parser.getCurrentToken()->getType();
  Range range = rangeOf(source, parser.getCurrentToken());
  std::optional<ast::BinaryOp> op = binaryOpSpelled(textOf(range));

  if ((op || startsSuffix(type)) && justFinished<P::StageContext>(parser, [](auto&) { return true; })) {
    fail(range, kOperatorAfterStage, textOf(range));
  }
  if (isComparison(op) && justFinished<P::ComparisonContext>(parser, [](auto& earlier) { return earlier.op; })) {
    fail(range, kChainedComparison);
  }
  fail(range, kExpected, describeExpected(parser), describeFound(type, range));
}

}  // namespace pipec::syntax
