#include "compiler/syntax/Parser.h"

#include <memory>
#include <utility>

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

/// Stops the recursive descent before it overflows the stack.
class DepthLimit final : public antlr4::tree::ParseTreeListener {
 public:
  explicit DepthLimit(const Source& source) : source_(source) {}

  void enterEveryRule(antlr4::ParserRuleContext* rule) override {
    if (++depth_ > kMaxRules) fail(rangeOf(source_, rule->start), kTooDeep);
  }
  void exitEveryRule(antlr4::ParserRuleContext* /*rule*/) override { --depth_; }
  void visitTerminal(antlr4::tree::TerminalNode* /*node*/) override {}
  void visitErrorNode(antlr4::tree::ErrorNode* /*node*/) override {}

 private:
  /// A bracket inside another is about twenty rules deeper, so this allows a thousand.
  static constexpr int kMaxRules = 20'000;

  const Source& source_;
  int depth_ = 0;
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
}  // namespace syntax

std::vector<ast::Stmt> parse(Range part) {
  const Source& source = *part.source;
  antlr4::ListTokenSource tokens(syntax::toAntlr(syntax::layOut(syntax::tokenize(part))));
  antlr4::CommonTokenStream stream(&tokens);
  syntax::DepthLimit depthLimit(source);

  grammar::PipeParser parser(&stream);
  parser.getInterpreter<antlr4::atn::ParserATNSimulator>()->setPredictionMode(antlr4::atn::PredictionMode::SLL);
  parser.setErrorHandler(std::make_shared<syntax::StopAtFirstError>(source));
  parser.addParseListener(&depthLimit);
  return syntax::AstBuilder(source).statements(parser.script()->statements());
}

std::vector<ast::Stmt> parse(const Source& source) {
  return parse(Range{&source, 0, static_cast<uint32_t>(source.text.size())});
}

}  // namespace pipec
