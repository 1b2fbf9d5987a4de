#include "compiler/syntax/Literal.h"

#include <fast_float/fast_float.h>

#include <string>

#include "compiler/syntax/Diagnostics.h"
#include "compiler/syntax/Token.h"
#include "compiler/syntax/Utf8.h"

namespace pipec::syntax {
namespace {

std::string withoutUnderscores(Range token) {
  std::string text(textOf(token));
  std::erase(text, '_');
  return text;
}

/// `rest` starts at a backslash.
char readEscape(Range rest) {
  std::string_view escaped = textOf(rest).substr(1);
  switch (escaped.front()) {
    case 'n': return '\n';
    case 't': return '\t';
    case 'r': return '\r';
    case '0': return '\0';
    case '\\':
    case '\'':
    case '"': return escaped.front();
    default: rest.end = rest.begin + 1 + utf8::decode(escaped)->bytes; fail(rest, kUnknownEscape, textOf(rest));
  }
}

}  // namespace

ast::Integer readInteger(Range token) {
  std::string digits = withoutUnderscores(token);
  if (digits.starts_with("0x") || digits.starts_with("0X")) return {digits.substr(2), 16};
  return {digits, 10};
}

ast::Float readFloat(Range token) {
  std::string text = withoutUnderscores(token);
  double value = 0;
  // Out of range, it still gives what IEEE 754 rounds to: infinity or zero.
  fast_float::from_chars(text.data(), text.data() + text.size(), value);
  return {value};
}

ast::Integer readCharacter(Range token) {
  std::string bytes = readText(token).bytes;
  if (bytes.empty()) fail(token, kNotOneCharacter);
  utf8::Character first = *utf8::decode(bytes);
  if (first.bytes != bytes.size()) fail(token, kNotOneCharacter);
  return {std::to_string(static_cast<uint32_t>(first.codePoint)), 10};
}

ast::Text readText(Range token) {
  ast::Text text;
  for (Range rest{token.source, token.begin + 1, token.end - 1}; rest.begin < rest.end;) {
    char next = textOf(rest).front();
    text.bytes += next == '\\' ? readEscape(rest) : next;
    rest.begin += next == '\\' ? 2 : 1;
  }
  return text;
}

}  // namespace pipec::syntax
