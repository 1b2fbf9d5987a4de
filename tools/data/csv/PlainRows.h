#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "tools/data/csv/Format.h"
#include "tools/data/csv/PlainNumber.h"

namespace pipec::data::csv {

/// A short cut for rows with no quotes, padding or surprises. Reading a number also finds the end of its cell, which
/// saves `RowScanner`'s pass over it.
class PlainRowScanner {
 public:
  struct Slot {
    std::optional<PlainNumber> number;
    Word word = 0;          ///< If there is a number.
    std::string_view text;  ///< If there is none.
  };

  PlainRowScanner(const Format& format, std::string_view text);

  /// Reads the row at `offset` and moves past it, or returns false and leaves the row to `RowScanner`.
  bool scan(size_t& offset);

  const Slot& operator[](size_t cell) const { return slots_[cell]; }

 private:
  const char* scanText(const char* at, Slot& slot) const;

  std::string_view text_;
  char delimiter_;
  std::vector<Slot> slots_;  ///< Empty where the short cut does not apply.
};

}  // namespace pipec::data::csv
