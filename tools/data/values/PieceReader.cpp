#include "tools/data/values/PieceReader.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "runtime/host/ThreadPool.h"
#include "runtime/values/Joiner.h"
#include "tools/data/files/Progress.h"
#include "tools/data/values/ArrayBuilder.h"

namespace pipec::data {
namespace {

constexpr unsigned kMaxThreads = 16;
constexpr double kProgressSteps = 1e6;

class PieceReader final : public ValueReader {
 public:
  PieceReader(const rt::Type& type, FileBytes file, std::function<Pieces()> start, std::optional<int64_t> length)
      : ValueReader(std::move(file)), type_(type), start_(std::move(start)), length_(length) {
    first_ = readAhead() ? waiting_.front() : Piece{rt::Joiner(type).take(), 1};
  }

  rt::HostValue whole() override {
    rt::Joiner items(type_);
    Progress progress("reading", kProgressSteps);
    // A run that fails for want of memory starts again, in chunks.
    const Pieces pieces = std::exchange(pieces_, nullptr);
    for (const Piece& piece : std::exchange(waiting_, {})) items.add(piece.items, piece.share);
    const Pieces rest = pieces ? pieces : start_();
    while (const std::optional<Piece> piece = nextOf(rest)) {
      items.add(piece->items, piece->share);
      progress.reach(static_cast<uint64_t>(piece->share * kProgressSteps));
    }
    return std::move(items).take();
  }

  std::optional<Piece> nextPiece() override {
    if (waiting_.empty() && !readAhead()) return std::nullopt;
    Piece piece = std::move(waiting_.front());
    waiting_.pop_front();
    return piece;
  }

  Survey survey() const override {
    const auto estimate = static_cast<int64_t>(static_cast<double>(lengthOf(first_.items)) / first_.share);
    return {length_.value_or(estimate), first_.items};
  }

  int64_t count() override {
    if (length_) return *length_;
    Sweep sweep(file().mapped);
    Progress progress("counting", kProgressSteps);
    int64_t items = 0;
    for (const Pieces pieces = start_(); const std::optional<Piece> piece = nextOf(pieces);) {
      items += lengthOf(piece->items);
      sweep.reach(offsetOf(piece->share));
      progress.reach(static_cast<uint64_t>(piece->share * kProgressSteps));
    }
    return items;
  }

  int64_t ready(int64_t items, size_t bytes) override {
    int64_t found = 0;
    auto room = static_cast<double>(bytes);
    for (size_t i = 0; found < items && (room > 0 || found == 0) && (i < waiting_.size() || readAhead()); ++i) {
      sweep_.reach(offsetOf(share_));
      const int64_t left = lengthOf(waiting_[i].items) - (i == 0 ? taken_ : 0);
      const double itemBytes =
          static_cast<double>(sizeOf(waiting_[i]) + 1) / static_cast<double>(lengthOf(waiting_[i].items));
      const auto fitting = static_cast<int64_t>(std::clamp(room / itemBytes, 1.0, static_cast<double>(left)));
      found += fitting;
      room = fitting < left ? 0 : room - static_cast<double>(left) * itemBytes;
    }
    return std::min(found, items);
  }

  rt::HostValue take(int64_t items) override {
    rt::Joiner chunk(type_);
    for (int64_t done = 0; done < items;) {
      const rt::HostValue& piece = waiting_.front().items;
      const int64_t begin = std::exchange(taken_, std::min(taken_ + items - done, lengthOf(piece)));
      done += taken_ - begin;
      chunk.add(slice(type_, piece, begin, taken_), static_cast<double>(done) / static_cast<double>(items));
      if (taken_ < lengthOf(piece)) break;
      waiting_.pop_front();
      taken_ = 0;
    }
    return std::move(chunk).take();
  }

  double share() const override { return share_; }

 private:
  size_t offsetOf(double share) const { return static_cast<size_t>(share * static_cast<double>(file().bytes.size())); }

  /// Passes over empty pieces.
  std::optional<Piece> nextOf(const Pieces& pieces) const {
    std::optional<Piece> piece = pieces();
    while (piece && lengthOf(piece->items) == 0) piece = pieces();
    for (size_t leaf = 1; piece && leaf < first_.items.size(); ++leaf) {
      const auto* width = std::get_if<Word>(&first_.items[leaf]);
      if (width)
        requireSameWidth(static_cast<int64_t>(*width), static_cast<int64_t>(std::get<Word>(piece->items[leaf])));
    }
    return piece;
  }

  bool readAhead() {
    if (!pieces_) pieces_ = start_();
    std::optional<Piece> piece = nextOf(pieces_);
    if (!piece) return false;
    share_ = waiting_.emplace_back(*std::move(piece)).share;
    return true;
  }

  const rt::Type& type_;
  std::function<Pieces()> start_;
  std::optional<int64_t> length_;
  Piece first_{};
  Pieces pieces_;
  std::deque<Piece> waiting_;
  int64_t taken_ = 0;  ///< Of the first that waits.
  double share_ = 0;
  Sweep sweep_{file().mapped};
};

}  // namespace

std::unique_ptr<ValueReader> readByPieces(const rt::Type& type, FileBytes file, std::function<Pieces()> start,
                                          std::optional<int64_t> length) {
  return std::make_unique<PieceReader>(type, std::move(file), std::move(start), length);
}

size_t sizeOf(const Piece& piece) {
  size_t bytes = 0;
  for (const auto& leaf : piece.items) {
    if (const auto* column = std::get_if<rt::HostColumn>(&leaf)) bytes += column->count * column->stride;
  }
  return bytes;
}

size_t piecesAtOnce() { return std::min(host::ThreadPool::shared().threads(), kMaxThreads) + 1; }

}  // namespace pipec::data
