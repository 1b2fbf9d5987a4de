// The tokens of a Python literal, such as the header of a .npy file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pipec::data {

[[noreturn]] void refuseDamagedHeader();

/// Skips the spaces before each token, and refuses the header if a token is not the one that is asked for.
class PythonLiteral {
 public:
  enum class Encoding : uint8_t { Latin1, Utf8 };

  PythonLiteral(std::string_view text, Encoding encoding) : rest_(text), encoding_(encoding) {}

  bool startsWith(std::string_view token);
  bool accept(std::string_view token);
  void expect(std::string_view token);
  void expectEnd();

  /// In UTF-8, with its escapes undone.
  std::string string();
  /// A whole number that is not negative.
  int64_t count();

  /// The items of a tuple, a list or a dictionary.
  template <typename ParseItem>
  void forEach(std::string_view open, std::string_view close, ParseItem parseItem) {
    expect(open);
    while (!accept(close)) {
      parseItem();
      if (!startsWith(close)) expect(",");
    }
  }

 private:
  void skipSpaces();
  char32_t character();
  char32_t escape();
  char32_t hexadecimal(size_t digits);

  std::string_view rest_;
  Encoding encoding_;
};

}  // namespace pipec::data
