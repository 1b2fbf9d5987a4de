#include "tools/pipec/repl/Continuation.h"

#include <fmt/format.h>

#include <optional>

#include "compiler/check/notebook/Notebook.h"
#include "compiler/syntax/Diagnostics.h"
#include "compiler/syntax/Layout.h"
#include "compiler/syntax/Parser.h"
#include "compiler/syntax/Token.h"
#include "tools/pipec/Text.h"

namespace pipec::cli {
namespace {

struct Fault {
  bool isOpenBracket;
  size_t offset;
};

std::optional<Fault> firstFault(std::string code) {
  const Source source{.path = {}, .text = std::move(code)};
  try {
    parse(source);
    return std::nullopt;
  } catch (const CompileError& error) {
    return Fault{error.id() == syntax::kUnclosedBracket.id, error.range().begin};
  }
}

}  // namespace

bool isUnfinished(std::string_view code) {
  const std::optional<Fault> fault = firstFault(std::string(code));
  if (!fault || fault->isOpenBracket) return fault.has_value();
  // Only the parser knows whether another line could help.
  const std::optional<Fault> withMore = firstFault(fmt::format("{}\nmore", code));
  return !withMore || withMore->offset > code.size();
}

bool OpenEnd::isPlainAfter(std::string line) {
  constexpr size_t kLongBytes = 1000;
  bytes_ += line.size() + 1;
  const Source source{.path = {}, .text = std::move(line)};
  std::vector<syntax::Token> tokens;
  try {
    TextRead read;
    tokens = syntax::lex(wholeOf(source), read);
  } catch (const CompileError&) {
    return false;
  }
  for (const syntax::Token& token : tokens) {
    const char first = source.text[token.range.begin];
    if (first == '(' || first == '[' || first == '{') ++openBrackets_;
    if (first == ')' || first == ']' || first == '}') --openBrackets_;
  }
  const bool endsWithOperator = !tokens.empty() && syntax::continuesBetween(tokens.back(), tokens.back());
  return bytes_ > kLongBytes && (openBrackets_ > 0 || (openBrackets_ == 0 && endsWithOperator));
}

bool continuesStatement(std::string_view line) {
  line = trim(line);
  const std::string_view word = leadingName(line);
  return line.starts_with("|>") || word == "and" || word == "or" || word == "else";
}

std::string stemAfter(const std::string& code) {
  const Source source{.path = {}, .text = code};
  const std::vector<ast::Stmt> statements = parse(source);
  if (statements.empty()) return {};
  const ast::Stmt& last = statements.back();
  if (const auto* expr = std::get_if<ast::Expr>(&last.node)) {
    return std::string(checker::bindsLastValue(*expr) ? checker::kLastValue : syntax::textOf(last.range));
  }
  if (const auto* output = std::get_if<ast::Output>(&last.node))
    return fmt::format("output {0} = {0}", output->name.text);
  if (const auto* assign = std::get_if<ast::Assign>(&last.node)) {
    return fmt::format("{0} = {0}", syntax::textOf(assign->target.range));
  }
  const auto* let = std::get_if<ast::Let>(&last.node);
  return let ? fmt::format("{0} {1} = {1}", let->assignable ? "var" : "let", syntax::textOf(let->pattern.range)) : "";
}

}  // namespace pipec::cli
