// JSON as programs write it, made strict for the library that parses it.
#pragma once

#include <iterator>
#include <string_view>

#include "tools/data/files/Progress.h"

namespace pipec::data {

/// One value, or the items of an array one after another, as in JSON Lines.
enum class JsonForm : uint8_t { Value, Lines };

/// Python's `NaN` comes out as `null`, its `Infinity` as `"inf"`, and lines as an array.
class JsonText {
 public:
  /// All but the end share the text's place.
  struct Iterator : std::iterator_traits<std::istreambuf_iterator<char>> {
    JsonText* text;

    char operator*() const { return text->ready_[0]; }
    Iterator& operator++();
    bool operator==(const Iterator& /*end*/) const { return text->ready_.empty(); }
  };

  /// What comes before the offset `start` only counts for the numbers of lines.
  JsonText(std::string_view text, JsonForm form, size_t start = 0, int64_t mostDepth = INT64_MAX);

  Iterator begin() { return {.text = this}; }
  Iterator end() { return begin(); }

  struct Place {
    int64_t line, column;
  };

  /// From 1, of the end of what was given out last.
  Place place() const;
  /// Whether the object that is being read has that key, further on.
  bool hasKeyAhead(std::string_view key) const;

  /// Lines, if a line's end and another object or array follow the first one, whatever the file is called.
  static JsonForm formOf(std::string_view text);

 private:
  void refill();

  std::string_view text_;
  std::string_view rest_;
  std::string_view ready_;
  bool isInLines_;
  bool needsComma_ = false;
  int64_t depth_ = 0;
  int64_t mostDepth_;
  Progress progress_;
};

inline JsonText::Iterator& JsonText::Iterator::operator++() {
  text->ready_.remove_prefix(1);
  if (text->ready_.empty()) text->refill();
  return *this;
}

}  // namespace pipec::data
