#include "compiler/syntax/Habits.h"

#include <PipeLexer.h>

#include <algorithm>
#include <optional>
#include <string_view>

#include "compiler/syntax/Diagnostics.h"
#include "compiler/syntax/ForeignNames.h"
#include "compiler/syntax/Recovery.h"
#include "compiler/syntax/Spelling.h"

namespace pipec::syntax {
namespace {

using L = grammar::PipeLexer;
using Tokens = std::span<const Token>;

struct Habit {
  /// Alternatives with ` OR ` between them, each a run of tokens that a valid script would hardly hold. `NAME` is any
  /// name, `VALUE` the last token of an operand, and `END` a line's end; `START` requires the start of a line.
  std::string_view forms;
  std::string_view what;
  std::string_view advice;
  /// Whether the rest of the line may still be read as Pipe.
  bool isLocal = false;
};

constexpr Habit kHabits[] = {
    {"& &", "`&&`", "write `a and b`", true},
    {"| |", "`||`", "write `a or b`", true},
    {"== = OR != =", "three-character comparisons", "write `==` or `!=`", true},
    {"!", "`!`", "write `not a`", true},
    {"+ +", "`++`", "write `n += 1`, or `concat(a, b)` for arrays", true},
    {"@", "`@`", "write `dot(a, b)`", true},
    {"?", "`?:`", "write `if a { b } else { c }`, or `where(a, b, c)` for arrays"},
    {"VALUE if", "`b if a else c`", "write `if a { b } else { c }`"},
    {"VALUE for", "comprehensions", "write `xs |> filter(x => ...) |> map(x => ...)`"},
    {"lambda NAME", "`lambda`", "write `x => x + 1`, or `(a, b) => a + b`"},
    {"NAME -> OR | NAME | NAME OR [ ] ( OR [ ] __device__ OR [ = ] OR [ & ]", "such form of function",
     "write `x => x + 1`, or `(a, b) => a + b`"},
    {"def NAME", "`def`", "write `fn f(x) = x + 1`, or `fn f(x) { ... }`"},
    {"START NAME NAME (", "such form of function", "write `fn f(x) = x + 1`, or `fn f(x) { ... }`"},
    {"elif NAME OR } elif", "`elif`", "write `else if`"},
    {"for ( NAME NAME OR for ( NAME = OR for ( let OR for ( var", "three-part `for`", "write `for i in range(n) { }`"},
    {": END", "indented blocks", "put the body between `{` and `}`"},
    {"START // OR ; // OR { // OR // NAME NAME OR // NAME ' OR // NAME for", "`//` comments", "start one with `#`"},
    {"/ * OR / **", "`/* */` comments", "start each line of one with `#`"},
    {"let mut NAME", "`let mut`", "write `var`"},
    {"START NAME NAME = OR START NAME NAME NAME = OR NAME : =", "such form of declaration",
     "write `let x = 1`, or `var x: f32 = 1`"},
    {"let NAME , OR var NAME , OR START NAME , NAME =", "tuples without parentheses", "write `let (a, b) = ...`"},
    {"( NAME = OR , NAME =", "named arguments", "pass them in order, and compare with `==`"},
    {"import NAME OR from NAME import", "modules", "the library needs no import, and a file takes `import \"a.pipe\"`"},
};

constexpr std::string_view kDeclarations[] = {"input", "output", "let", "var", "type", "import", "while"};

/// Removes the text up to the separator, and returns it.
std::string_view takeUntil(std::string_view& text, std::string_view separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + separator.size()));
  return taken;
}

bool fits(std::string_view part, const Token& token) {
  if (part == "NAME") return token.type == L::NAME;
  if (part == "END") return token.type == L::NEWLINE;
  if (part != "VALUE") return textOf(token.range) == part;
  return isAnyOf(token, {L::NAME, L::INTEGER, L::FLOAT, L::TEXT, L::POSITION, L::PAREN_CLOSE, L::SQUARE_CLOSE});
}

class HabitFinder {
 public:
  explicit HabitFinder(Tokens tokens) : rest_(tokens) {}

  std::vector<CompileError> run() && {
    while (!rest_.empty() && found_.size() < kMaxErrors) {
      if (match("START param NAME")) {
        skip(2);
        continue;
      }
      if (findReturn() || findPrefix() || findMisspeltKeyword() || findListed()) continue;
      skip(1);
    }
    return std::move(found_);
  }

 private:
  /// How many of the next tokens the form covers, or zero.
  size_t match(std::string_view form) const {
    size_t length = 0;
    while (!form.empty()) {
      const std::string_view part = takeUntil(form, " ");
      const bool holds = part == "START" ? startsLine_ : length < rest_.size() && fits(part, rest_[length++]);
      if (!holds) return 0;
    }
    return length;
  }

  bool findListed() {
    for (const Habit& habit : kHabits) {
      for (std::string_view forms = habit.forms; !forms.empty();) {
        const size_t length = match(takeUntil(forms, " OR "));
        if (length == 0) continue;
        found_.push_back(makeError(rangeOfNext(length), kForeignSyntax, habit.what, habit.advice));
        habit.isLocal ? skip(length) : skipLine();
        return true;
      }
    }
    return false;
  }

  /// Any expression may follow it, so no list of forms would do.
  bool findReturn() {
    if (!match("return") || match("return :") || match("return =")) return false;
    found_.push_back(makeError(rangeOfNext(1), kForeignSyntax, "`return`", "a function gives its last line's value"));
    skip(1);
    return true;
  }

  bool findPrefix() {
    const size_t length = match("NAME : : NAME");
    if (length == 0 || !isForeignPrefix(textOf(rest_[0].range))) return false;
    const std::string_view spelling = counterpartOf(textOf(rest_[length - 1].range)).value_or("the name alone");
    found_.push_back(makeError(rangeOfNext(length), kForeignSyntax, "`::`", fmt::format("write {}", spelling)));
    skipLine();
    return true;
  }

  bool findMisspeltKeyword() {
    const std::string_view word = textOf(rest_[0].range);
    const auto keyword = match("START NAME NAME") ? closestSpelling(word, kDeclarations) : std::nullopt;
    if (!keyword) return false;
    found_.push_back(makeError(rangeOfNext(1), kMisspeltKeyword, word, *keyword));
    skip(2);
    return true;
  }

  Range rangeOfNext(size_t count) const {
    return {rest_[0].range.source, rest_[0].range.begin, rest_[count - 1].range.end};
  }

  void skip(size_t count) {
    startsLine_ = isAnyOf(rest_[count - 1], {L::NEWLINE, L::SEMICOLON});
    rest_ = rest_.subspan(count);
  }

  void skipLine() {
    while (!rest_.empty() && rest_[0].type != L::NEWLINE) skip(1);
  }

  Tokens rest_;
  bool startsLine_ = true;
  std::vector<CompileError> found_;
};

}  // namespace

std::vector<CompileError> findHabits(Tokens statement) { return HabitFinder(statement).run(); }

}  // namespace pipec::syntax
