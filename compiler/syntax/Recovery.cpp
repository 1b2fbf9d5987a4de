// The grammar's own recovery guesses at tokens, which leads to messages about code that nobody wrote. So a script that
// fails is cut into its top-level statements, and each is parsed alone.
#include "compiler/syntax/Recovery.h"

#include <PipeLexer.h>

#include <algorithm>
#include <span>
#include <utility>

#include "compiler/syntax/Diagnostics.h"
#include "compiler/syntax/Habits.h"
#include "compiler/syntax/Layout.h"
#include "compiler/syntax/Parser.h"
#include "compiler/syntax/Token.h"

namespace pipec {
namespace syntax {
namespace {

using L = grammar::PipeLexer;
using Tokens = std::span<const Token>;

Range rangeOf(Tokens tokens) {
  return {tokens.front().range.source, tokens.front().range.begin, tokens.back().range.end};
}

/// The first position from `from` on that is not a line end, or the size.
size_t skipLineEnds(Tokens tokens, size_t from) {
  while (from < tokens.size() && tokens[from].type == L::NEWLINE) ++from;
  return from;
}

bool isUnindentedDeclaration(Tokens tokens, size_t at) {
  return isAnyOf(tokens[at], {L::INPUT, L::OUTPUT, L::LET, L::VAR, L::FN, L::TYPE, L::IMPORT}) &&
         tokens[at - 1].range.end == tokens[at].range.begin;
}

/// Of another language's comment at the start, whose words must not be read as code. Zero if there is none.
size_t commentLength(Tokens tokens) {
  const std::string_view text = textOf(rangeOf(tokens));
  if (!text.starts_with("//") && !text.starts_with("/*")) return 0;
  const size_t end = text.starts_with("//") ? text.find('\n') : text.find("*/");
  const auto isInside = [&](const Token& token) { return token.range.begin - tokens[0].range.begin <= end; };
  const auto length = static_cast<size_t>(std::ranges::partition_point(tokens, isInside) - tokens.begin());
  return text.starts_with("//") ? length : std::min(length + 1, tokens.size());
}

/// Of the first statement, with the token that ends it. One whose brackets stay open ends at the next declaration.
size_t statementLength(Tokens tokens) {
  if (const size_t comment = commentLength(tokens)) return comment;
  size_t nextDeclaration = tokens.size();
  int depth = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (isAnyOf(tokens[i], {L::PAREN_OPEN, L::SQUARE_OPEN, L::BRACE_OPEN})) ++depth;
    if (isAnyOf(tokens[i], {L::PAREN_CLOSE, L::SQUARE_CLOSE, L::BRACE_CLOSE})) --depth;
    if (tokens[i].type == L::SEMICOLON && depth <= 0) return i + 1;
    if (tokens[i].type != L::NEWLINE) continue;

    const size_t next = skipLineEnds(tokens, i);
    if (next == tokens.size()) break;
    const bool declares = isUnindentedDeclaration(tokens, next);
    if (depth <= 0 && (declares || !continuesBetween(tokens[i - 1], tokens[next]))) return next;
    if (declares) nextDeclaration = std::min(nextDeclaration, next);
    i = next - 1;
  }
  return depth > 0 ? nextDeclaration : tokens.size();
}

size_t indentOf(const Token& token) {
  const std::string_view before = std::string_view(token.range.source->text).substr(0, token.range.begin);
  return before.size() - (before.rfind('\n') + 1);
}

/// Where the lines from `from` on stop being indented further than the first token. They are taken for its body.
size_t skipIndented(Tokens tokens, size_t from) {
  const size_t indent = indentOf(tokens[0]);
  while (from < tokens.size() && tokens[from - 1].type == L::NEWLINE && indentOf(tokens[from]) > indent) {
    from = skipLineEnds(tokens, from + statementLength(tokens.subspan(from)));
  }
  return from;
}

std::vector<std::string_view> namesDefinedBy(Tokens statement) {
  const auto isName = [](const Token& token) { return token.type == L::NAME; };
  if (const std::string_view first = textOf(statement[0].range); first == "extern" || first == "export") {
    const auto keyword = std::ranges::find_if(
        statement, [](const Token& token) { return token.type == L::FN || textOf(token.range) == "kernel"; });
    if (statement.end() - keyword > 1) return {textOf(keyword[1].range)};
  }
  // As in `fn f`, `def f` and `const int n`.
  const auto afterWords = std::find_if_not(statement.begin() + 1, statement.end(), isName);
  if (afterWords > statement.begin() + 1 && isAnyOf(statement[0], {L::NAME, L::FN})) {
    return {textOf(std::prev(afterWords)->range)};
  }

  const auto afterPattern = std::ranges::find_if(
      statement, [](const Token& token) { return isAnyOf(token, {L::ASSIGN, L::COLON, L::BRACE_OPEN, L::NEWLINE}); });
  const Tokens pattern(statement.begin(), afterPattern);
  const bool declares = isAnyOf(statement[0], {L::INPUT, L::OUTPUT, L::LET, L::VAR, L::TYPE});
  const bool assigns =
      afterPattern != statement.end() && afterPattern->type == L::ASSIGN &&
      std::ranges::all_of(pattern, [](const Token& token) { return isAnyOf(token, {L::NAME, L::COMMA}); });
  std::vector<std::string_view> names;
  for (const Token& token : pattern) {
    if ((declares || assigns) && isName(token)) names.push_back(textOf(token.range));
  }
  return names;
}

/// A habit explains the parser's error on its line better than that error does.
BrokenStatement describe(Tokens statement, const CompileError& error) {
  std::vector<CompileError> errors = findHabits(statement);
  const auto lineOf = [](const CompileError& each) { return locate(each.range()).line; };
  const auto place = std::ranges::lower_bound(errors, lineOf(error), {}, lineOf);
  const bool isExplained = commentLength(statement) > 0 || (place != errors.end() && lineOf(*place) == lineOf(error));
  if (!isExplained || errors.empty()) errors.insert(place, error);
  return {std::move(errors), namesDefinedBy(statement), statement[0].type == L::IMPORT, rangeOf(statement)};
}

void append(std::vector<ParsedStatement>& parsed, std::vector<ast::Stmt> statements) {
  for (ast::Stmt& statement : statements) parsed.emplace_back(std::move(statement));
}

std::vector<ParsedStatement> parseEachStatement(Tokens tokens) {
  std::vector<ParsedStatement> parsed;
  tokens = tokens.subspan(skipLineEnds(tokens, 0));
  for (size_t broken = 0; !tokens.empty() && broken < kMaxErrors;) {
    const Tokens statement = tokens.first(statementLength(tokens));
    size_t next = skipLineEnds(tokens, statement.size());
    try {
      append(parsed, parse(rangeOf(statement)));
    } catch (const CompileError& error) {
      parsed.emplace_back(describe(statement, error));
      next = skipIndented(tokens, next);
      ++broken;
    }
    tokens = tokens.subspan(next);
  }
  return parsed;
}

}  // namespace
}  // namespace syntax

void raiseAll(std::span<const CompileError> errors) {
  if (errors.empty()) return;
  CompileError all = errors.front();
  for (const CompileError& error : errors.first(std::min(errors.size(), kMaxErrors)).subspan(1)) all.append(error);
  if (errors.size() >= kMaxErrors) all.addNote({}, fmt::format("checking stops after {} errors", kMaxErrors));
  throw std::move(all);
}

std::vector<ParsedStatement> parseWithRecovery(const Source& source, TextRead& read) {
  const std::vector<syntax::Token> tokens = syntax::lex(wholeOf(source), read);
  try {
    std::vector<ParsedStatement> parsed;
    syntax::append(parsed, parse(wholeOf(source), tokens));
    return parsed;
  } catch (const CompileError& error) {
    // A refusal must come quickly, and what passes a limit is long.
    if (error.id() == syntax::kTooDeep.id || error.id() == syntax::kTooLong.id) throw;
    auto parsed = syntax::parseEachStatement(tokens);
    const auto isBroken = [](const ParsedStatement& each) { return std::holds_alternative<BrokenStatement>(each); };
    if (std::ranges::none_of(parsed, isBroken)) throw;
    return parsed;
  }
}

std::vector<ParsedStatement> parseWithRecovery(const Source& source) {
  TextRead read;
  return parseWithRecovery(source, read);
}

}  // namespace pipec
