// Every message of the parser. Each needs a test in tests/parse that is marked with its id.
#pragma once

#include <string_view>

#include "compiler/syntax/Diagnostic.h"

namespace pipec::syntax {

// Characters and literals.
inline constexpr Diagnostic<> kInvalidUtf8{"invalid-utf8", "this is not UTF-8 text; save the script as UTF-8"};
inline constexpr Diagnostic<std::string_view> kStrayCharacter{"stray-character", "unexpected character {0}"};
inline constexpr Diagnostic<std::string_view> kMalformedNumber{
    "malformed-number", "`{0}` is not a number; write one like `2`, `0.5`, `2.0` or `1e9`, or with a type, `f32(2)`"};
inline constexpr Diagnostic<> kUnclosedQuote{"unclosed-quote", "this quote is not closed on its line"};
inline constexpr Diagnostic<std::string_view> kUnknownEscape{
    "unknown-escape", R"(unknown escape `{0}`; the escapes are \n \t \r \0 \\ \' \")"};
inline constexpr Diagnostic<> kNotOneCharacter{"not-one-character",
                                               "single quotes hold exactly one character; text takes double quotes"};

// Brackets.
inline constexpr Diagnostic<std::string_view> kUnclosedBracket{"unclosed-bracket", "this `{0}` is never closed"};
inline constexpr Diagnostic<std::string_view> kUnopenedBracket{"unopened-bracket", "this `{0}` closes nothing"};
inline constexpr Diagnostic<std::string_view, std::string_view> kMismatchedBracket{"mismatched-bracket",
                                                                                   "`{0}` cannot close `{1}`"};

// Structure.
inline constexpr Diagnostic<std::string_view, std::string_view> kExpected{"expected", "expected {0}, found {1}"};
inline constexpr Diagnostic<> kChainedComparison{"chained-comparison",
                                                 "comparisons do not chain; join two of them with `and`"};
inline constexpr Diagnostic<std::string_view, std::string_view> kOperatorAfterStage{
    "operator-after-stage",
    "only another `|>` may follow a stage; to apply `{0}`, put the pipeline in parentheses: `{1}`"};
inline constexpr Diagnostic<> kNotAssignable{"not-assignable",
                                             "only a variable, its items and fields, or a tuple of those can be "
                                             "assigned; for a slice, write `xs[range(a, b)] = v`"};
inline constexpr Diagnostic<std::string_view> kRepeatedField{"repeated-field", "the record already has a field `{0}`"};
inline constexpr Diagnostic<std::string_view> kRepeatedName{"repeated-name", "`{0}` is bound twice here"};

// Limits.
inline constexpr Diagnostic<size_t, std::string_view> kTooLong{
    "too-long", "the script passes the limit of {0} {1} here; read large data from an input"};
inline constexpr Diagnostic<size_t, std::string_view> kTooDeep{
    "too-deep", "this is nested or chained too deeply, past the limit of {0} {1}; name some of its parts with `let`"};

// Habits.
inline constexpr Diagnostic<std::string_view, std::string_view> kForeignSyntax{"foreign-syntax",
                                                                               "Pipe has no {0}; {1}"};
inline constexpr Diagnostic<std::string_view, std::string_view> kMisspeltKeyword{
    "misspelt-keyword", "unknown keyword `{0}`; did you mean `{1}`?", "{1}"};

}  // namespace pipec::syntax
