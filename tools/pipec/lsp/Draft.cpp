#include "tools/pipec/lsp/Draft.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <string>

#include "compiler/syntax/Parser.h"
#include "tools/pipec/Text.h"

namespace pipec::lsp {
namespace {

using syntax::textOf;
using syntax::Token;

bool isAnyOf(const Token& token, std::initializer_list<std::string_view> texts) {
  return std::ranges::count(texts, textOf(token.range)) > 0;
}

bool awaitsBlock(const Token& token) { return isAnyOf(token, {"if", "while", "for"}); }

std::string_view closerOf(const Token& opening) {
  if (awaitsBlock(opening)) return " {}";
  constexpr std::string_view kPairs = "()[]{}";
  return kPairs.substr(kPairs.find(textOf(opening.range)) + 1, 1);
}

/// What closes those of the openings that start at `from` or later.
std::string closersOf(std::span<const Token> tokens, uint32_t from) {
  std::string closers;
  const std::vector<Opening> openings = openingsOf(tokens);
  for (const Opening& opening : openings | std::views::reverse) {
    if (tokens[opening.token].range.begin >= from) closers += closerOf(tokens[opening.token]);
  }
  return closers;
}

Range rangeOf(const ParsedStatement& statement) {
  return std::visit([](const auto& each) { return each.range; }, statement);
}

/// The last that starts at the offset or before it.
const ParsedStatement* statementAt(const ParsedFile& file, uint32_t offset) {
  const auto after = std::ranges::upper_bound(file.statements, offset, {},
                                              [](const ParsedStatement& each) { return rangeOf(each).begin; });
  return after == file.statements.begin() ? nullptr : &*std::prev(after);
}

/// The words of a top-level statement, which stand for its names whatever their scopes.
struct Words {
  Words(const ParsedFile& file, Range statement) {
    const std::span<const Token> tokens =
        tokensBefore(file, statement.end).subspan(tokensBefore(file, statement.begin).size());
    if (tokens.empty()) return;
    isFunction = isAnyOf(tokens[0], {"fn", "extern"});
    alwaysMatters = isAnyOf(tokens[0], {"import", "input", "export"});
    bool isDefining = isFunction || isAnyOf(tokens[0], {"input", "output", "let", "var", "type", "param"});
    for (const Token& token : tokens.subspan(isDefining ? 1 : 0)) {
      isDefining &= !isAnyOf(token, {":", "="}) && !(isFunction && isAnyOf(token, {"("}));
      if (syntax::isWord(token.range)) (isDefining ? defined : used).insert(textOf(token.range));
    }
  }

  bool usesAnyOf(const std::set<std::string_view>& names) const {
    return std::ranges::any_of(names, [&](std::string_view name) { return used.contains(name); });
  }

  std::set<std::string_view> defined, used;
  bool isFunction = false, alwaysMatters = false;
};

}  // namespace

FilePtr focusedOn(const ParsedFile& draft, uint32_t cursor) {
  std::vector<Words> words;
  for (const ParsedStatement& statement : draft.statements) words.emplace_back(draft, rangeOf(statement));
  const ParsedStatement* current = statementAt(draft, cursor);
  std::set<size_t> roots{current ? static_cast<size_t>(current - draft.statements.data()) : 0};
  // A function needs a call, perhaps by way of others.
  for (size_t i = *roots.begin() + 1; i < words.size() && words[*roots.rbegin()].isFunction; ++i) {
    if (words[i].usesAnyOf(words[*roots.rbegin()].defined)) roots.insert(i);
  }
  std::string text = draft.source.text;
  std::set<std::string_view> wanted;
  for (size_t i = words.size(); i-- > 0;) {
    const auto& [defined, used, isFunction, alwaysMatters] = words[i];
    const bool isWanted = std::ranges::any_of(defined, [&](std::string_view name) { return wanted.contains(name); });
    if (isWanted || roots.contains(i) || (alwaysMatters && i < *roots.rbegin())) {
      if (!isFunction) std::erase_if(wanted, [&](std::string_view name) { return defined.contains(name); });
      wanted.insert(used.begin(), used.end());
    } else {
      const Range range = rangeOf(draft.statements[i]);
      std::fill(text.begin() + range.begin, text.begin() + range.end, ' ');
    }
  }
  return std::make_shared<const ParsedFile>(Source{draft.source.path, std::move(text)});
}

FilePtr draftAt(const ParsedFile& file, uint32_t cursor) {
  const std::string& text = file.source.text;
  const std::string typed = text.substr(0, cursor);
  const std::string head = typed + (cli::trailingName(typed).empty() ? "_" : "");
  const std::span<const Token> before = tokensBefore(file, cursor);
  const ParsedStatement* current = statementAt(file, cursor);
  const auto lineStart = static_cast<uint32_t>(typed.rfind('\n') + 1);
  const std::string below = text.substr(std::min(text.find('\n', cursor), text.size()));
  // What follows is kept if it can be, since only a call gives a function's parameters their types.
  const std::string tails[] = {text.substr(cursor), closersOf(before, lineStart) + below,
                               closersOf(before, current ? rangeOf(*current).begin : 0) + below};
  for (const std::string& tail : tails) {
    auto draft = std::make_shared<const ParsedFile>(Source{file.source.path, head + tail});
    const ParsedStatement* statement = statementAt(*draft, cursor);
    if (statement && std::holds_alternative<ast::Stmt>(*statement)) return draft;
  }
  return std::make_shared<const ParsedFile>(
      Source{file.source.path, head + closersOf(before, current ? rangeOf(*current).begin : 0)});
}

std::span<const Token> tokensBefore(const ParsedFile& file, uint32_t cursor) {
  return {file.tokens.begin(),
          std::ranges::partition_point(file.tokens, [&](const Token& token) { return token.range.begin < cursor; })};
}

std::vector<Opening> openingsOf(std::span<const Token> tokens) {
  std::vector<Opening> open;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const bool inHeader = !open.empty() && awaitsBlock(tokens[open.back().token]);
    if (inHeader && isAnyOf(token, {"{", ")", "]", "}"})) open.pop_back();
    if (awaitsBlock(token) || isAnyOf(token, {"(", "[", "{"})) open.push_back({i});
    if (!open.empty() && isAnyOf(token, {","})) ++open.back().commas;
    if (!open.empty() && isAnyOf(token, {")", "]", "}"})) open.pop_back();
  }
  return open;
}

bool isInProse(const ParsedFile& file, uint32_t cursor) {
  const std::span<const Token> before = tokensBefore(file, cursor);
  const uint32_t gap = before.empty() ? 0 : before.back().range.end;
  if (gap < cursor && textOf({&file.source, gap, cursor}).find('#') != std::string_view::npos) return true;
  for (const Token& token : before | std::views::reverse) {
    const std::string_view text = textOf(token.range);
    if (text == "\n") break;
    // A quote that is not closed is a token by itself.
    if ((text.front() == '"' || text.front() == '\'') && (text.size() == 1 || cursor < token.range.end)) return true;
  }
  return false;
}

}  // namespace pipec::lsp
