#include "compiler/syntax/Parser.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "compiler/limits/Limits.h"
#include "compiler/syntax/AstBuilder.h"
#include "compiler/syntax/Diagnostics.h"
#include "compiler/syntax/Layout.h"
#include "compiler/syntax/ParseTree.h"
#include "compiler/syntax/SyntaxError.h"
#include "compiler/syntax/Token.h"

namespace pipec {
namespace syntax {
namespace {

/// Replaces ANTLR's recovery, whose guesses lead to messages about code that nobody wrote.
class StopAtFirstError final : public antlr4::DefaultErrorStrategy {
 public:
  explicit StopAtFirstError(const Source& source) : source_(source) {}

  void reportError(antlr4::Parser* parser, const antlr4::RecognitionException& /*error*/) override {
    failAtCurrentToken(source_, *parser);
  }
  antlr4::Token* recoverInline(antlr4::Parser* parser) override { failAtCurrentToken(source_, *parser); }
  void sync(antlr4::Parser* /*parser*/) override {}

 private:
  const Source& source_;
};

/// Stops the recursive descent before it overflows the stack, or reads to the end of a chain that is too long anyway.
class DepthLimit final : public antlr4::tree::ParseTreeListener {
 public:
  explicit DepthLimit(const Source& source) : source_(source) {}

  void enterEveryRule(antlr4::ParserRuleContext* rule) override {
    if (++depth_ > kMaxRules || isOverlongChain(static_cast<antlr4::ParserRuleContext*>(rule->parent))) {
      fail(rangeOf(source_, rule->start), kTooDeep, limits::kSyntaxDepth, "levels");
    }
  }
  void exitEveryRule(antlr4::ParserRuleContext* /*rule*/) override { --depth_; }
  void visitTerminal(antlr4::tree::TerminalNode* /*node*/) override {}
  void visitErrorNode(antlr4::tree::ErrorNode* /*node*/) override {}

 private:
  /// A bracket takes at most 24 rules, and any other level two.
  static constexpr size_t kMaxRules = (24 * limits::kBracketDepth) + (2 * limits::kSyntaxDepth);

  static bool isOverlongChain(const antlr4::ParserRuleContext* rule) {
    return rule && rule->children.size() > 2 * limits::kSyntaxDepth + 1 && rule->getRuleIndex() >= P::RulePipeline &&
           rule->getRuleIndex() <= P::RulePostfix;
  }

  const Source& source_;
  size_t depth_ = 0;
};

std::vector<std::unique_ptr<antlr4::Token>> toAntlr(const std::vector<Token>& tokens) {
  std::vector<std::unique_ptr<antlr4::Token>> converted;
  for (const Token& token : tokens) {
    auto copy = std::make_unique<antlr4::CommonToken>(token.type);
    copy->setStartIndex(token.range.begin);
    copy->setStopIndex(size_t{token.range.end} - 1);
    converted.push_back(std::move(copy));
  }
  return converted;
}

}  // namespace

void withParseTree(Range part, std::vector<Token> tokens, const std::function<void(P::ScriptContext&)>& visit) {
  const Source& source = *part.source;
  antlr4::ListTokenSource laidOut(toAntlr(layOut(terminate(part, std::move(tokens)))));
  antlr4::CommonTokenStream stream(&laidOut);
  DepthLimit depthLimit(source);

  grammar::PipeParser parser(&stream);
  parser.getInterpreter<antlr4::atn::ParserATNSimulator>()->setPredictionMode(antlr4::atn::PredictionMode::SLL);
  parser.setErrorHandler(std::make_shared<StopAtFirstError>(source));
  parser.addParseListener(&depthLimit);
  visit(*parser.script());
}

}  // namespace syntax

std::vector<ast::Stmt> parse(Range part, std::vector<syntax::Token> tokens) {
  std::vector<ast::Stmt> statements;
  syntax::withParseTree(part, std::move(tokens), [&](syntax::P::ScriptContext& script) {
    statements = syntax::AstBuilder(*part.source).statements(script.statements());
  });
  return statements;
}

std::vector<ast::Stmt> parse(Range part) {
  TextRead read;
  return parse(part, syntax::lex(part, read));
}

std::vector<ast::Stmt> parse(const Source& source) { return parse(wholeOf(source)); }

Range wholeOf(const Source& source) {
  return {&source, 0, static_cast<uint32_t>(std::min(source.text.size(), limits::kSourceBytes + 1))};
}

}  // namespace pipec
