// Reading the tokens of a plan's text.
#pragma once

#include <algorithm>
#include <charconv>

#include "runtime/plan/Plan.h"
#include "runtime/plan/PlanSyntax.h"
#include "runtime/values/Error.h"

namespace pipec::rt::syntax {

[[noreturn]] inline void damaged(const std::string& reason) {
  throw Error(Error::Kind::File, "the compiled file is damaged: " + reason);
}

/// The tokens of one line of a plan.
class Line {
 public:
  Line(std::string_view text, size_t number) : rest_(text), number_(number) { advance(0); }

  [[noreturn]] void expected(std::string_view what) const {
    damaged("expected " + std::string(what) + " on line " + std::to_string(number_));
  }

  bool atEnd() const { return rest_.empty(); }
  bool startsWith(char letter) const { return rest_.starts_with(letter); }

  bool accept(std::string_view keyword) {
    if (peek() != keyword) return false;
    advance(keyword.size());
    return true;
  }

  Line& after(std::string_view keyword) {
    if (!accept(keyword)) expected('`' + std::string(keyword) + '`');
    return *this;
  }

  std::string_view word() {
    std::string_view token = peek();
    advance(token.size());
    return token;
  }

  template <typename Integer>
  Integer parse(std::string_view digits, int base = 10) const {
    Integer value{};
    auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
    if (error != std::errc() || end != digits.data() + digits.size()) expected("a number");
    return value;
  }

  uint32_t count() { return parse<uint32_t>(word()); }
  int64_t integer() { return parse<int64_t>(word()); }

  uint32_t id(char letter) {
    if (!startsWith(letter)) expected(std::string("a name that starts with `") + letter + '`');
    return parse<uint32_t>(word().substr(1));
  }

  Operand operand() { return startsWith(kRegister) ? Operand(Register{id(kRegister)}) : integer(); }

  Scalar scalar() {
    const std::optional<Scalar> type = scalarNamed(word());
    if (!type) expected("a scalar type");
    return *type;
  }

  std::string string() {
    size_t close = rest_.find('"', 1);
    if (!startsWith('"') || close == std::string_view::npos) expected("a string");
    std::string text;
    for (size_t i = 1; i < close; ++i) {
      if (rest_[i] != '\\') {
        text += rest_[i];
        continue;
      }
      text += static_cast<char>(parse<uint8_t>(rest_.substr(i + 1, 2), 16));
      i += 2;
    }
    advance(close + 1);
    return text;
  }

 private:
  std::string_view peek() const { return rest_.substr(0, rest_.find(' ')); }
  void advance(size_t bytes) { rest_.remove_prefix(std::min(rest_.find_first_not_of(' ', bytes), rest_.size())); }

  std::string_view rest_;
  size_t number_;
};

}  // namespace pipec::rt::syntax
