// Parsing a table's rows piece by piece, on several threads.
#pragma once

#include <deque>
#include <optional>
#include <string_view>

#include "runtime/host/ThreadPool.h"
#include "tools/data/csv/Piece.h"

namespace pipec::data::csv {

/// Parses pieces ahead, on the guess that the line break before each is not inside quotes.
class Pieces {
 public:
  /// The arguments must outlive it.
  Pieces(const Format& format, std::string_view text);

  /// Throws the first `Flaw` in the text.
  std::optional<Piece> next();

 private:
  struct Guess {
    Guess(const Format& format, std::string_view text, size_t begin, size_t limit);

    size_t begin;
    size_t limit;
    std::optional<Piece> piece;
    host::Errand parsing;  ///< Last, so that it ends first.
  };

  const Format& format_;
  std::string_view text_;
  size_t threads_;
  size_t parsed_;
  size_t planned_;
  std::deque<Guess> guesses_;
};

}  // namespace pipec::data::csv
