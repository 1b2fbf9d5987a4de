#include "compiler/syntax/Token.h"

#include <PipeLexer.h>

#include <algorithm>
#include <cctype>
#include <string>

#include "compiler/limits/Limits.h"
#include "compiler/syntax/Diagnostics.h"
#include "compiler/syntax/Utf8.h"

namespace pipec::syntax {
namespace {

using grammar::PipeLexer;

/// Feeds the lexer bytes in place. ANTLR's own stream copies the text and counts characters, not bytes.
class ByteStream final : public antlr4::CharStream {
 public:
  explicit ByteStream(Range range) : text_(range.source->text.data(), range.end), index_(range.begin) {}

  size_t LA(ssize_t ahead) override {
    size_t at = index_ + (ahead > 0 ? ahead - 1 : ahead);
    if (at >= text_.size()) return antlr4::IntStream::EOF;
    // The lexer caches its steps for ASCII alone, and the grammar treats DEL as it does any byte beyond.
    return std::min<size_t>(static_cast<unsigned char>(text_[at]), 0x7F);
  }

  void consume() override { ++index_; }
  ssize_t mark() override { return -1; }
  void release(ssize_t /*marker*/) override {}
  size_t index() override { return index_; }
  void seek(size_t index) override { index_ = index; }
  size_t size() override { return text_.size(); }
  std::string getSourceName() const override { return UNKNOWN_SOURCE_NAME; }
  std::string toString() const override { return std::string(text_); }
  std::string getText(const antlr4::misc::Interval& part) override {
    return std::string(text_.substr(part.a, part.length()));
  }

 private:
  std::string_view text_;
  size_t index_;
};

void requireUtf8(Range rest) {
  while (rest.begin < rest.end) {
    std::optional<utf8::Character> next = utf8::decode(textOf(rest));
    if (!next) fail({rest.source, rest.begin, rest.begin + 1}, kInvalidUtf8);
    rest.begin += next->bytes;
  }
}

/// A character that may be invisible, or look like one that is allowed, is named by its number.
std::string describeCharacterAt(Range range) {
  uint32_t codePoint = utf8::decode(std::string_view(range.source->text).substr(range.begin))->codePoint;
  if (codePoint > ' ' && codePoint < 0x7F) return fmt::format("`{}`", textOf(range));
  return fmt::format("U+{:04X}", codePoint);
}

void requireWellFormed(const Token& token) {
  switch (token.type) {
    case PipeLexer::BAD_NUMBER: fail(token.range, kMalformedNumber, textOf(token.range));
    case PipeLexer::OPEN_QUOTE: fail(token.range, kUnclosedQuote);
    case PipeLexer::STRAY: fail(token.range, kStrayCharacter, describeCharacterAt(token.range));
    default: break;
  }
}

}  // namespace

bool isWord(Range token) {
  std::string_view text = textOf(token);
  return !text.empty() && (text.front() == '_' || std::isalpha(static_cast<unsigned char>(text.front())));
}

std::optional<ast::BinaryOp> binaryOpSpelled(std::string_view text) {
  for (int i = 0; i <= static_cast<int>(ast::BinaryOp::Pow); ++i) {
    auto op = static_cast<ast::BinaryOp>(i);
    if (ast::spelling(op) == text) return op;
  }
  return std::nullopt;
}

std::vector<Token> lex(Range text, TextRead& read) {
  const size_t room = limits::kSourceBytes - read.bytes;
  if (text.end - text.begin > room) {
    const auto last = static_cast<uint32_t>(text.begin + room);
    fail({text.source, last, last + 1}, kTooLong, limits::kSourceBytes, "bytes with its imports");
  }
  read.bytes += text.end - text.begin;
  if (text.begin == 0 && textOf(text).starts_with(utf8::kByteOrderMark)) text.begin = utf8::kByteOrderMark.size();
  requireUtf8(text);

  ByteStream bytes(text);
  PipeLexer lexer(&bytes);
  std::vector<Token> tokens;
  for (auto next = lexer.nextToken(); next->getType() != antlr4::Token::EOF; next = lexer.nextToken()) {
    Range range{text.source, static_cast<uint32_t>(next->getStartIndex()),
                static_cast<uint32_t>(next->getStopIndex() + 1)};
    if (next->getType() != PipeLexer::NEWLINE) {
      if (++read.tokens > limits::kTokens) fail(range, kTooLong, limits::kTokens, "tokens with its imports");
    } else if (tokens.size() >= 2 && tokens.back().type == PipeLexer::NEWLINE &&
               tokens.end()[-2].type == PipeLexer::NEWLINE) {
      tokens.pop_back();  // Of many line ends in a row, only the first and the last mean anything.
    }
    tokens.push_back({next->getType(), range});
  }
  return tokens;
}

std::vector<Token> terminate(Range text, std::vector<Token> tokens) {
  uint32_t end = text.begin;
  for (const Token& token : tokens) {
    requireWellFormed(token);
    if (token.type != PipeLexer::NEWLINE) end = token.range.end;
  }
  // A script that stops short is blamed just after its last token, not on the blank lines below.
  tokens.push_back({antlr4::Token::EOF, {text.source, end, end}});
  return tokens;
}

}  // namespace pipec::syntax
