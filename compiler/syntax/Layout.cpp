#include "compiler/syntax/Layout.h"

#include <PipeParser.h>

#include <utility>

#include "compiler/limits/Limits.h"
#include "compiler/syntax/Diagnostics.h"

namespace pipec::syntax {
namespace {

using P = grammar::PipeParser;

constexpr size_t kEnd = antlr4::Token::EOF;

bool isBinaryOperator(const Token& token) {
  return token.type != P::NAME && binaryOpSpelled(textOf(token.range)).has_value();
}

bool continuesAfter(const Token& last) {
  return isBinaryOperator(last) ||
         isAnyOf(last, {P::PIPE, P::NOT, P::TILDE, P::DOT, P::ASSIGN, P::UPDATE, P::MAPS_TO, P::RETURNS});
}

bool continuesBefore(const Token& first) { return isAnyOf(first, {P::PIPE, P::AND, P::OR, P::ELSE}); }

bool isCloser(const Token& token) { return isAnyOf(token, {P::PAREN_CLOSE, P::SQUARE_CLOSE, P::BRACE_CLOSE}); }

size_t closerOf(const Token& opener) {
  switch (opener.type) {
    case P::PAREN_OPEN: return P::PAREN_CLOSE;
    case P::SQUARE_OPEN: return P::SQUARE_CLOSE;
    default: return P::BRACE_CLOSE;
  }
}

class TokenFilter {
 public:
  std::vector<Token> run(std::span<const Token> tokens) && {
    const Token* lineEnd = nullptr;
    for (const Token& token : tokens) {
      if (token.type == P::NEWLINE) {
        if (!lineEnd) lineEnd = &token;
        continue;
      }
      if (lineEnd && endsStatement(token)) kept_.push_back(*lineEnd);
      lineEnd = nullptr;
      reinterpretLast(token);
      append(token);
    }
    if (!open_.empty()) fail(innermost().range, kUnclosedBracket, textOf(innermost().range));
    return std::move(kept_);
  }

 private:
  struct Bracket {
    size_t position;  ///< In `kept_`.
    size_t commas = 0;
  };

  Token& innermost() { return kept_[open_.back().position]; }

  /// Whether the line end between the last token and `next` ends a statement.
  bool endsStatement(const Token& next) {
    if (kept_.empty() || kept_.back().type == P::BRACE_OPEN) return false;
    if (!open_.empty() && innermost().type != P::BRACE_OPEN) return false;
    return !continuesBetween(kept_.back(), next);
  }

  /// Some tokens show what they are only by the one that follows.
  void reinterpretLast(const Token& next) {
    if (kept_.empty()) return;
    Token& last = kept_.back();
    if (next.type == P::COLON && lastStartsField()) {
      last.type = P::NAME;
      innermost().type = P::RECORD_OPEN;
    } else if (next.type == P::ELLIPSIS && last.type == P::BRACE_OPEN) {
      last.type = P::RECORD_OPEN;
    } else if (const std::optional<size_t> keyword = keywordBefore(next)) {
      last.type = *keyword;
    } else if (next.type == P::MAPS_TO && last.type == P::NAME) {
      last.type = P::PARAMETER_NAME;
    } else if (next.type == P::MAPS_TO && last.type == P::PAREN_CLOSE) {
      kept_[lastClosed_].type = P::PARAMETERS_OPEN;
    } else if ((isCloser(next) || isAnyOf(next, {P::COMMA, P::SEMICOLON, kEnd})) && lastIsLoneOperator()) {
      last.type = P::BARE_OPERATOR;
    }
  }

  /// Some words are keywords only where no name could stand.
  std::optional<size_t> keywordBefore(const Token& next) const {
    if (!isAnyOf(next, {P::NAME, P::FN, P::TEXT})) return std::nullopt;
    const std::string_view word = textOf(kept_.back().range);
    if (!lastStartsStatement())
      return word == "kernel" && kept_.end()[-2].type == P::TEXT ? std::optional(P::KERNEL) : std::nullopt;
    if (word == "param" && next.type == P::NAME) return P::PARAM;
    if (word == "extern") return P::EXTERN;
    return word == "export" ? std::optional(P::EXPORT) : std::nullopt;
  }

  bool lastStartsStatement() const {
    return kept_.size() == 1 || isAnyOf(kept_[kept_.size() - 2], {P::NEWLINE, P::SEMICOLON, P::BRACE_OPEN});
  }

  bool lastStartsField() {
    if (open_.empty() || !isWord(kept_.back().range)) return false;
    const Token& before = kept_[kept_.size() - 2];
    return before.type == P::BRACE_OPEN || (before.type == P::COMMA && innermost().type == P::RECORD_OPEN);
  }

  bool lastIsLoneOperator() const {
    return kept_.size() >= 2 && isBinaryOperator(kept_.back()) &&
           isAnyOf(kept_[kept_.size() - 2],
                   {P::PAREN_OPEN, P::SQUARE_OPEN, P::BRACE_OPEN, P::COMMA, P::COLON, P::ASSIGN, P::MAPS_TO});
  }

  void append(Token token) {
    if (!kept_.empty() && kept_.back().type == P::DOT && isWord(token.range)) token.type = P::NAME;
    if (isAnyOf(token, {P::PAREN_OPEN, P::SQUARE_OPEN, P::BRACE_OPEN})) open(token);
    if (token.type == P::COMMA) countItem();
    if (isCloser(token)) close(token);
    kept_.push_back(token);
  }

  void open(const Token& opener) {
    if (open_.size() == limits::kBracketDepth) fail(opener.range, kTooDeep, limits::kBracketDepth, "brackets");
    open_.push_back({kept_.size()});
  }

  /// The checker would refuse so many fields too, but only after a long parse.
  void countItem() {
    if (open_.empty() || innermost().type == P::SQUARE_OPEN) return;
    if (++open_.back().commas > limits::kTypeFields)
      fail(innermost().range, kTooLong, limits::kTypeFields, "items in a list");
  }

  void close(const Token& closer) {
    if (open_.empty()) fail(closer.range, kUnopenedBracket, textOf(closer.range));
    const Token& opener = innermost();
    if (closer.type != closerOf(opener)) {
      CompileError error = makeError(closer.range, kMismatchedBracket, textOf(closer.range), textOf(opener.range));
      error.addNote(opener.range, "it was opened here");
      throw std::move(error);
    }
    lastClosed_ = open_.back().position;
    open_.pop_back();
  }

  std::vector<Token> kept_;
  std::vector<Bracket> open_;  ///< Outermost first.
  size_t lastClosed_ = 0;      ///< Where the bracket that was closed last was opened.
};

}  // namespace

bool continuesBetween(const Token& last, const Token& next) { return continuesAfter(last) || continuesBefore(next); }

std::vector<Token> layOut(std::span<const Token> tokens) { return TokenFilter().run(tokens); }

}  // namespace pipec::syntax
