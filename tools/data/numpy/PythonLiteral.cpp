#include "tools/data/numpy/PythonLiteral.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "tools/data/files/Encoding.h"
#include "tools/data/files/Refusal.h"

namespace pipec::data {

void refuseDamagedHeader() { refuse("the .npy header is damaged"); }

bool PythonLiteral::startsWith(std::string_view token) {
  skipSpaces();
  return rest_.starts_with(token);
}

bool PythonLiteral::accept(std::string_view token) {
  if (!startsWith(token)) return false;
  rest_.remove_prefix(token.size());
  return true;
}

void PythonLiteral::expect(std::string_view token) {
  if (!accept(token)) refuseDamagedHeader();
}

void PythonLiteral::expectEnd() {
  skipSpaces();
  if (!rest_.empty()) refuseDamagedHeader();
}

std::string PythonLiteral::string() {
  accept("u");  // As Python 2 wrote it.
  const std::string_view quote = startsWith("'") ? "'" : "\"";
  expect(quote);
  std::string text;
  while (!rest_.starts_with(quote)) {
    const char32_t next = character();
    // Python's strings can hold half of a surrogate pair, which UTF-8 cannot.
    if (!appendCharacter(text, next == '\\' ? escape() : next)) appendCharacter(text, U'\uFFFD');
  }
  expect(quote);
  return text;
}

int64_t PythonLiteral::count() {
  skipSpaces();
  int64_t number = 0;
  const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
  if (error != std::errc() || number < 0) refuseDamagedHeader();
  rest_.remove_prefix(end - rest_.data());
  accept("L");  // As Python 2 wrote it.
  return number;
}

void PythonLiteral::skipSpaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

char32_t PythonLiteral::character() {
  if (rest_.empty()) refuseDamagedHeader();
  if (encoding_ == Encoding::Latin1) return static_cast<unsigned char>(std::exchange(rest_, rest_.substr(1))[0]);
  const std::optional<char32_t> next = takeCharacter(rest_);
  if (!next) refuseDamagedHeader();
  return *next;
}

/// Those that Python's `repr` writes.
char32_t PythonLiteral::escape() {
  switch (const char32_t letter = character()) {
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    case 'x': return hexadecimal(2);
    case 'u': return hexadecimal(4);
    case 'U': return hexadecimal(8);
    default: return letter;
  }
}

char32_t PythonLiteral::hexadecimal(size_t digits) {
  uint32_t code = 0;
  if (rest_.size() < digits) refuseDamagedHeader();
  const char* end = rest_.data() + digits;
  if (std::from_chars(rest_.data(), end, code, 16).ptr != end) refuseDamagedHeader();
  rest_.remove_prefix(digits);
  return code;
}

}  // namespace pipec::data
