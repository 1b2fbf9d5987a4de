#include "tools/data/csv/Pieces.h"

#include <algorithm>
#include <utility>

namespace pipec::data::csv {
namespace {

constexpr size_t kPieceBytes = 1 << 20;
constexpr unsigned kMaxThreads = 16;

/// A wrong guess may take a closing quote for an opening one, so it is kept from searching the whole text for the
/// other. It gives nothing if that may have made a difference.
std::optional<Piece> parseGuess(const Format& format, std::string_view text, size_t begin, size_t limit) {
  const std::string_view near = text.substr(0, limit + kPieceBytes);
  try {
    Piece piece = parsePiece(format, near, begin, limit);
    if (piece.end < near.size() || near.size() == text.size()) return piece;
  } catch (const Flaw&) {
    // If the flaw is real, parsing the piece again finds it again.
  }
  return std::nullopt;
}

}  // namespace

Pieces::Pieces(const Format& format, std::string_view text)
    : format_(format),
      text_(text),
      threads_(std::min(host::ThreadPool::shared().threads(), kMaxThreads)),
      parsed_(format.head.body),
      planned_(parsed_) {}

Pieces::Guess::Guess(const Format& format, std::string_view text, size_t begin, size_t limit)
    : begin(begin), limit(limit), parsing([=, this, &format] { piece = parseGuess(format, text, begin, limit); }) {}

std::optional<Piece> Pieces::next() {
  while (guesses_.size() <= threads_ && planned_ < text_.size()) {
    const size_t begin = std::exchange(planned_, nextLine(text_, planned_ + kPieceBytes));
    guesses_.emplace_back(format_, text_, begin, planned_);
  }
  if (guesses_.empty()) return std::nullopt;
  Guess& guess = guesses_.front();
  guess.parsing.finish();
  const bool wasRight = guess.begin == parsed_ && guess.piece;
  Piece piece = wasRight ? *std::move(guess.piece) : parsePiece(format_, text_, parsed_, guess.limit);
  guesses_.pop_front();
  parsed_ = piece.end;
  return piece;
}

}  // namespace pipec::data::csv
