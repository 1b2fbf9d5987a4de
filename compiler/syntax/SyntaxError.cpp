#include "compiler/syntax/SyntaxError.h"

#include <string>
#include <string_view>

#include "compiler/syntax/Diagnostics.h"
#include "compiler/syntax/Token.h"

namespace pipec::syntax {
namespace {

using antlr4::tree::ParseTree;

/// Whether a rule of this kind that passes the test ends with the last token read.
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

/// The parser may have been given only a part of it.
bool endsSource(Range range) { return range.source->text.find_first_not_of(" \t\r\n", range.end) == std::string::npos; }

/// The start of the text, up to where its line, its statement or its place in a list ends.
std::string_view restOfExpression(std::string_view text) {
  size_t size = 0;
  for (int depth = 0; size < text.size(); ++size) {
    const auto isOneOf = [&](std::string_view characters) { return characters.find(text[size]) != std::string::npos; };
    depth += static_cast<int>(isOneOf("([{")) - static_cast<int>(isOneOf(")]}"));
    if (depth < 0 || isOneOf("#\r\n") || (depth == 0 && isOneOf(",;"))) break;
  }
  return text.substr(0, text.find_last_not_of(' ', size - 1) + 1);
}

/// The pipeline that was just read, in parentheses, and what was meant to apply to it.
std::string parenthesised(antlr4::Parser& parser, const Source& source) {
  constexpr size_t kMaxQuoted = 60;
  Range pipeline = rangeOf(source, parser.getTokenStream()->LT(-1));
  justFinished<P::PipelineContext>(parser, [&](P::PipelineContext& context) {
    pipeline = rangeOf(source, context.start, context.stop);
    return !context.stages.empty();
  });
  const std::string_view text = textOf(pipeline);
  const bool isShort = text.size() <= kMaxQuoted && text.find('\n') == std::string::npos;
  return fmt::format("({}){}", isShort ? text : "...",
                     restOfExpression(std::string_view(source.text).substr(pipeline.end)));
}

std::string describeFound(size_t type, Range range) {
  switch (type) {
    case antlr4::Token::EOF: return endsSource(range) ? "the end of the script" : "the end of the line";
    case P::NEWLINE: return "the end of the line";
    case P::TEXT: return "a string";
    case P::RECORD_OPEN: return "a record";
    case P::PARAMETER_NAME:
    case P::PARAMETERS_OPEN: return "a `=>` function, which needs parentheses here";
    default: break;
  }
  bool keyword = type != P::NAME && isWord(range);
  return fmt::format("{}`{}`", keyword ? "the keyword " : "", textOf(range));
}

/// The start of the script counts as a line end.
size_t lastType(antlr4::Parser& parser) {
  antlr4::Token* last = parser.getTokenStream()->LT(-1);
  return last ? last->getType() : size_t{P::NEWLINE};
}

std::string describeInStatements(antlr4::Parser& parser) {
  size_t last = lastType(parser);
  bool between = last == P::NEWLINE || last == P::SEMICOLON || last == P::BRACE_OPEN;
  return between ? "a statement" : "the end of the statement";
}

std::string_view describeItemOf(antlr4::ParserRuleContext* list) {
  if (as<P::TupleTypeContext>(list)) return "a type";
  bool holdsValues =
      as<P::ArgumentsContext>(list) || as<P::TuplePrimaryContext>(list) || as<P::ArrayPrimaryContext>(list);
  return holdsValues ? "an expression" : "a name";
}

/// By the time the parser misses a closer it has left the list inside, which could have gone on instead.
std::string describeInBrackets(antlr4::Parser& parser, const std::string& closer) {
  antlr4::ParserRuleContext* rule = parser.getContext();
  if (as<P::IndexSuffixContext>(rule) || as<P::StageContext>(rule) || as<P::ArrayTypeContext>(rule)) return closer;
  size_t last = lastType(parser);
  bool itemIsDue = last == P::COMMA || last == P::PAREN_OPEN || last == P::PARAMETERS_OPEN || last == P::SQUARE_OPEN;
  return fmt::format("{} or {}", itemIsDue ? describeItemOf(rule) : "`,`", closer);
}

std::string describeExpected(antlr4::Parser& parser) {
  antlr4::misc::IntervalSet expected = parser.getExpectedTokensWithinCurrentRule();
  auto expects = [&](size_t type) { return expected.contains(type); };
  size_t rule = parser.getContext()->getRuleIndex();

  if (expects(P::INTEGER)) return "an expression";
  if (expects(P::NAME) && rule == P::RuleType && expects(P::SQUARE_OPEN)) return "a type";
  if (expects(P::NAME) && rule == P::RuleStage) return "a function's name";
  if (expects(P::RECORD_OPEN) && rule == P::RuleExternKernel) return "its launch, as in `{grid: 8, block: 256}`";
  if (expects(P::KERNEL)) return "`fn` or `kernel`";
  if (expects(P::NAME)) return "a name";
  if (expects(P::TEXT)) return "a path in double quotes";
  if (rule == P::RuleScript || (rule == P::RuleBlock && expects(P::BRACE_CLOSE))) return describeInStatements(parser);

  std::string choices;
  for (ssize_t type : expected.toList()) {
    std::string quoted = parser.getVocabulary().getLiteralName(type);
    choices += fmt::format("{}`{}`", choices.empty() ? "" : " or ", quoted.substr(1, quoted.size() - 2));
  }
  bool closer = expects(P::PAREN_CLOSE) || expects(P::SQUARE_CLOSE) || expects(P::BRACE_CLOSE);
  return closer ? describeInBrackets(parser, choices) : choices;
}

}  // namespace

void failAtCurrentToken(const Source& source, antlr4::Parser& parser) {
  size_t type = parser.getCurrentToken()->getType();
  Range range = rangeOf(source, parser.getCurrentToken());
  std::optional<ast::BinaryOp> op = binaryOpSpelled(textOf(range));

  if ((op || startsSuffix(type)) && justFinished<P::StageContext>(parser, [](auto&) { return true; })) {
    fail(range, kOperatorAfterStage, textOf(range), parenthesised(parser, source));
  }
  if (isComparison(op) && justFinished<P::ComparisonContext>(parser, [](auto& earlier) { return earlier.op; })) {
    fail(range, kChainedComparison);
  }
  fail(range, kExpected, describeExpected(parser), describeFound(type, range));
}

}  // namespace pipec::syntax
