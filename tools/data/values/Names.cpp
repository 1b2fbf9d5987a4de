#include "tools/data/values/Names.h"

#include <algorithm>
#include <set>

#include "tools/data/files/Encoding.h"

namespace pipec::data {
namespace {

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
constexpr char32_t kReplacement = 0xFFFD;
constexpr char32_t kFirstAccented = 0xC0;
constexpr std::string_view kWithoutAccents = "aaaaaaaceeeeiiiidnooooo_ouuuuytsaaaaaaaceeeeiiiidnooooo_ouuuuyty";
constexpr size_t kMaxCitedBytes = 40;
constexpr size_t kMaxCitedNames = 12;

bool isIdentifier(std::string_view name) {
  auto continues = [](char letter) { return isLetter(letter) || isDigit(letter) || letter == '_'; };
  return !name.empty() && name != "_" && !isDigit(name[0]) && std::ranges::all_of(name, continues);
}

char plainLetter(char32_t character) {
  if (character - kFirstAccented < kWithoutAccents.size()) return kWithoutAccents[character - kFirstAccented];
  auto letter = static_cast<char>(character);
  return character < 0x80 && (isLetter(letter) || isDigit(letter)) ? letter : '_';
}

std::string looseKey(std::string_view name) {
  std::string key = lowerCase(name);
  for (size_t at = 0; (at = key.find(kNoBreakSpace, at)) != std::string::npos;) key.erase(at, kNoBreakSpace.size());
  std::erase_if(key, [](char letter) { return std::string_view(" \t\r\n_").find(letter) != std::string_view::npos; });
  return key;
}

}  // namespace

std::string lowerCase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::string fieldNameOf(std::string_view name, size_t position) {
  if (isIdentifier(name)) return std::string(name);
  std::string field;
  while (!name.empty()) {
    char letter = plainLetter(takeCharacter(name).value_or(kReplacement));
    if (letter != '_' || !(field.empty() || field.ends_with('_'))) field += letter;
  }
  if (field.ends_with('_')) field.pop_back();
  if (field.empty()) return "column_" + std::to_string(position + 1);
  return (isDigit(field[0]) ? "_" : "") + lowerCase(field);
}

std::vector<std::string> fieldNamesOf(std::span<const std::string> names) {
  const std::set<std::string> given(names.begin(), names.end());
  std::set<std::string> taken;
  std::vector<std::string> fields;
  for (const std::string& name : names) {
    std::string stem = fieldNameOf(name, fields.size());
    std::string field = stem;
    for (size_t number = fields.size() + 1; taken.contains(field) || (field != name && given.contains(field));) {
      field = stem + '_' + std::to_string(number++);
    }
    taken.insert(fields.emplace_back(std::move(field)));
  }
  return fields;
}

LooseNames::LooseNames(std::span<const std::string> names) {
  for (size_t i = 0; i < names.size(); ++i) {
    asGiven_[looseKey(names[i])].push_back(i);
    asFields_[looseKey(fieldNameOf(names[i], i))].push_back(i);
  }
}

std::vector<size_t> LooseNames::find(std::string_view field) const {
  const std::string key = looseKey(field);
  for (const auto* positions : {&asGiven_, &asFields_}) {
    if (const auto found = positions->find(key); found != positions->end()) return found->second;
  }
  return {};
}

std::vector<size_t> findName(std::span<const std::string> names, std::string_view field) {
  auto exact = std::ranges::find(names, field);
  if (exact == names.end()) return LooseNames(names).find(field);
  return {static_cast<size_t>(exact - names.begin())};
}

std::string cite(std::string_view text) {
  std::string cited;
  while (!text.empty() && cited.size() < kMaxCitedBytes) {
    char32_t character = takeCharacter(text).value_or(kReplacement);
    bool controls = character < ' ' || (character >= 0x7F && character < 0xA0);
    appendCharacter(cited, controls ? U' ' : character);
  }
  return '`' + cited + (text.empty() ? "`" : "...`");
}

std::string citeAll(std::span<const std::string> names) {
  std::string list;
  for (const std::string& name : names.first(std::min(names.size(), kMaxCitedNames))) {
    list += (list.empty() ? "" : ", ") + cite(name);
  }
  return names.size() > kMaxCitedNames ? list + ", ..." : list;
}

}  // namespace pipec::data
