// Where an entry ends, and how a later line carries it on.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pipec::cli {

/// Whether it stops inside a bracket, or after something that needs more.
bool isUnfinished(std::string_view code);

/// Follows an entry line by line. Parsing all of a long one again after each line would take the square of its length.
class OpenEnd {
 public:
  /// True if the entry is long, and this line shows by itself that it goes on.
  bool isPlainAfter(std::string line);

 private:
  size_t bytes_ = 0;
  int64_t openBrackets_ = 0;
};

/// Whether the line belongs to the statement above it.
bool continuesStatement(std::string_view line);

/// The code to put before a stage that is typed after this entry has run: `let x = x` after `let x = ...`, and `_`
/// after an expression. Empty if no stage can follow.
std::string stemAfter(const std::string& code);

}  // namespace pipec::cli
