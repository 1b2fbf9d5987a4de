#include "tools/data/csv/Pieces.h"

#include <algorithm>
#include <thread>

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
      threads_(std::min(std::thread::hardware_concurrency(), kMaxThreads)),
      parsed_(format.head.body),
      planned_(parsed_) {}

std::optional<Piece> Pieces::next() {
  while (guesses_.size() <= threads_ && planned_ < text_.size()) guessAhead();
  if (guesses_.empty()) return std::nullopt;
  Guess guess = std::move(guesses_.front());
  guesses_.pop_front();
  std::optional<Piece> piece = guess.begin == parsed_ ? guess.piece.get() : std::nullopt;
  if (!piece) piece = parsePiece(format_, text_, parsed_, guess.limit);
  parsed_ = piece->end;
  return piece;
}

void Pieces::guessAhead() {
  size_t begin = std::exchange(planned_, nextLine(text_, planned_ + kPieceBytes));
  // With both policies, a piece is parsed on this thread if no other can be started.
  auto policy = std::launch::async | std::launch::deferred;
  guesses_.push_back({begin, planned_, std::async(policy, parseGuess, std::cref(format_), text_, begin, planned_)});
}

}  // namespace pipec::data::csv
