#include "tools/data/json/JsonText.h"

#include <algorithm>
#include <utility>

#include "tools/data/files/Refusal.h"

namespace pipec::data {
namespace {

constexpr std::pair<std::string_view, std::string_view> kPythonWords[] = {
    {"NaN", "null"}, {"Infinity", "\"inf\""}, {"-Infinity", "\"-inf\""}};

bool isSpace(char letter) { return letter == ' ' || letter == '\n' || letter == '\t' || letter == '\r'; }
int stepOf(char letter) { return (letter == '[' || letter == '{') - (letter == ']' || letter == '}'); }
bool isInWord(char letter) {
  return letter > ' ' && letter != '"' && letter != ',' && letter != ':' && stepOf(letter) == 0;
}

/// Removes and gives a string, a number or other word, or else one byte.
std::string_view takeToken(std::string_view& text) {
  size_t size = 1;
  if (text[0] == '"') {
    while (size < text.size() && text[size] != '"') size += text[size] == '\\' ? 2 : 1;
    ++size;
  } else if (isInWord(text[0])) {
    size = std::ranges::find_if_not(text, isInWord) - text.begin();
  }
  const std::string_view token = text.substr(0, size);
  text.remove_prefix(token.size());
  return token;
}

std::string_view trimmed(std::string_view text) {
  return text.substr(std::ranges::find_if_not(text, isSpace) - text.begin());
}

}  // namespace

JsonText::JsonText(std::string_view text, JsonForm form, size_t start, int64_t mostDepth)
    : text_(text),
      rest_(text.substr(start)),
      ready_("["),
      isInLines_(form == JsonForm::Lines),
      mostDepth_(mostDepth),
      progress_("parsing", text.size()) {
  if (!isInLines_) refill();
}

void JsonText::refill() {
  if (rest_.empty()) {
    ready_ = std::exchange(isInLines_, false) && depth_ == 0 ? "]" : "";
  } else if (needsComma_ && !isSpace(rest_[0])) {
    ready_ = ",";
    needsComma_ = false;
  } else {
    ready_ = takeToken(rest_);
    depth_ += stepOf(ready_[0]);
    if (depth_ > mostDepth_) refuse("the value is nested more than {} deep", mostDepth_);
    // The library would take it for the end, and drop the rest.
    if (ready_[0] == '\0') refuse("JSON has a zero at byte {}", text_.size() - rest_.size() - 1);
    needsComma_ |= isInLines_ && depth_ == 0 && !isSpace(ready_[0]);
    for (const auto& [word, meaning] : kPythonWords) ready_ = ready_ == word ? meaning : ready_;
    progress_.reach(text_.size() - rest_.size());
  }
}

JsonText::Place JsonText::place() const {
  std::string_view read = text_.substr(0, text_.size() - rest_.size());
  read = read.substr(0, read.find_last_not_of(" \t\r\n") + 1);
  return {1 + std::ranges::count(read, '\n'), std::max<int64_t>(std::ssize(read.substr(read.rfind('\n') + 1)), 1)};
}

bool JsonText::hasKeyAhead(std::string_view key) const {
  const std::string quoted = fmt::format("\"{}\"", key);
  std::string_view rest = rest_;
  for (int64_t depth = 0; depth >= 0 && !rest.empty();) {
    const std::string_view token = takeToken(rest);
    if (depth == 0 && token == quoted && trimmed(rest).starts_with(':')) return true;
    depth += stepOf(token[0]);
  }
  return false;
}

JsonForm JsonText::formOf(std::string_view text) {
  std::string_view rest = text = trimmed(text);
  if (text.empty() || stepOf(takeToken(rest)[0]) != 1) return JsonForm::Value;
  for (int64_t depth = 1; depth > 0 && !rest.empty();) depth += stepOf(takeToken(rest)[0]);
  const bool goesOn = (rest.starts_with('\n') || rest.starts_with('\r')) && trimmed(rest).starts_with(text[0]);
  return goesOn ? JsonForm::Lines : JsonForm::Value;
}

}  // namespace pipec::data
