#include "tools/pipec/data/csv/Body.h"

#include <sys/mman.h>

#include <algorithm>
#include <deque>
#include <future>
#include <memory>
#include <thread>

#include "tools/pipec/data/Disk.h"
#include "tools/pipec/data/Layout.h"
#include "tools/pipec/data/Progress.h"
#include "tools/pipec/data/csv/Piece.h"

namespace pipec::data::csv {
namespace {

constexpr size_t kPieceBytes = 1 << 20;
constexpr size_t kHugePageBytes = 2 << 20;
constexpr unsigned kMaxThreads = 16;

/// Parses pieces ahead, on the guess that the line break before each is not inside quotes.
class Pieces {
 public:
  Pieces(const Format& format, std::string_view text)
      : format_(format), text_(text), parsed_(format.head.body), planned_(parsed_) {}

  std::optional<Piece> next() {
    while (guesses_.size() <= threads_ && planned_ < text_.size()) guessAhead();
    if (guesses_.empty()) return std::nullopt;
    Guess guess = std::move(guesses_.front());
    guesses_.pop_front();
    Piece piece = guess.begin == parsed_ ? guess.piece.get() : parsePiece(format_, text_, parsed_, guess.limit);
    parsed_ = piece.end;
    return piece;
  }

 private:
  struct Guess {
    size_t begin;
    size_t limit;
    std::future<Piece> piece;
  };

  void guessAhead() {
    size_t begin = std::exchange(planned_, nextLine(text_, planned_ + kPieceBytes));
    // With both policies, a piece is parsed on this thread if no other can be started.
    auto policy = std::launch::async | std::launch::deferred;
    guesses_.push_back({begin, planned_, std::async(policy, parsePiece, std::cref(format_), text_, begin, planned_)});
  }

  const Format& format_;
  std::string_view text_;
  size_t threads_ = std::min(std::thread::hardware_concurrency(), kMaxThreads);
  size_t parsed_;
  size_t planned_;
  std::deque<Guess> guesses_;
};

class WholeColumn {
 public:
  /// `share` is the part of the text that has been parsed, from which the column's final size is estimated.
  void append(const Piece::Column& part, double share) {
    for (int64_t end : part.ends) offsets_.push_back(std::ssize(items_) + end);
    constexpr double kMargin = 1.125;
    size_t needed = items_.size() + part.items.size();
    if (needed > items_.capacity()) reserve(static_cast<size_t>(kMargin * static_cast<double>(needed) / share));
    items_ += part.items;
  }

  void moveTo(rt::HostValue& value, CellType type) {
    if (!type) value.emplace_back(columnOf(std::move(offsets_)));
    int itemBytes = bytesOf(type.value_or(Scalar::U8));
    int64_t count = std::ssize(items_) / itemBytes;
    value.emplace_back(FileBytes::owning(std::move(items_)).column(0, count, itemBytes));
  }

 private:
  /// Asks for huge pages, because faults on small ones would take a sixth of the time.
  void reserve(size_t bytes) {
    items_.reserve(bytes);
    void* start = items_.data();
    if (std::align(kHugePageBytes, kHugePageBytes, start, bytes)) madvise(start, bytes, MADV_HUGEPAGE);
  }

  std::string items_;
  std::vector<int64_t> offsets_{0};
};

}  // namespace

rt::HostValue parseBody(const Format& format, std::string_view text) {
  std::vector<WholeColumn> columns(format.columns.size());
  Word rows = 0;
  Progress progress("parsing", text.size());
  Pieces pieces(format, text);
  while (std::optional<Piece> piece = pieces.next()) {
    double share = static_cast<double>(piece->end) / static_cast<double>(text.size());
    for (size_t i = 0; i < columns.size(); ++i) columns[i].append(piece->columns[i], share);
    rows += piece->rows;
    progress.reach(piece->end);
  }
  rt::HostValue value{rows};
  for (size_t i = 0; i < columns.size(); ++i) columns[i].moveTo(value, format.columns[i]);
  return value;
}

}  // namespace pipec::data::csv
