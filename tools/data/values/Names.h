// The names that files give their columns, beside those that a script can spell.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pipec::data {

constexpr bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool isLetter(char letter) { return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z'); }

/// Changes only ASCII letters.
std::string lowerCase(std::string_view text);

/// An identifier stays as it is, and `Unit price ($)` becomes `unit_price`. A name with no letter or digit becomes
/// that of a column at `position`, counted from 0.
std::string fieldNameOf(std::string_view name, size_t position);

/// As `fieldNameOf`, with a number after each that would repeat another.
std::vector<std::string> fieldNamesOf(std::span<const std::string> names);

class LooseNames {
 public:
  explicit LooseNames(std::span<const std::string> names);

  /// The positions of the names that equal `field` but for case, spaces and underscores; or, failing that, of those
  /// whose `fieldNameOf` does.
  std::vector<size_t> find(std::string_view field) const;

 private:
  std::map<std::string, std::vector<size_t>> asGiven_;
  std::map<std::string, std::vector<size_t>> asFields_;
};

/// The position of `field` itself, or else what `LooseNames` finds.
std::vector<size_t> findName(std::span<const std::string> names, std::string_view field);

/// Text from a file in backquotes, for a message: cut short if long, and with nothing that would disturb a terminal.
std::string cite(std::string_view text);

/// The first few, each as by `cite`.
std::string citeAll(std::span<const std::string> names);

}  // namespace pipec::data
