#include "tools/data/csv/TableReader.h"

#include <algorithm>
#include <utility>

#include "runtime/values/Joiner.h"
#include "tools/data/csv/Body.h"
#include "tools/data/csv/Pieces.h"
#include "tools/data/files/Progress.h"
#include "tools/data/values/Layout.h"

namespace pipec::data::csv {
namespace {

constexpr size_t kSampledBytes = 64 << 10;

class TableReader final : public ValueReader {
 public:
  TableReader(const rt::Type& type, Format format, FileBytes text)
      : ValueReader(std::move(text)), root_(type), format_(std::move(format)) {}

  rt::HostValue whole() override {
    return locatingFlaws(file(), format_.head, [&] { return shaped(parseBody(format({file().bytes}), file().bytes)); });
  }

  Survey survey() const override {
    const size_t body = format_.head.body;
    std::vector<int64_t> counts(format_.columns.size());
    int64_t rows = 0;
    RowScanner scanner(file().bytes, format_.head.delimiter, body);
    try {
      for (; scanner.offset() < body + kSampledBytes && scanner.next(); ++rows) tally(counts, scanner.cells());
    } catch (const Flaw&) {
      // Parsing will report it, unless it finds an earlier one.
    }
    rt::HostValue sample{static_cast<Word>(rows)};
    for (size_t i = 0; i < counts.size(); ++i) {
      if (!format_.columns[i]) sample.emplace_back(rt::HostColumn{.count = rows + 1});
      sample.emplace_back(rt::HostColumn{.count = counts[i]});
    }
    const double scale = static_cast<double>(file().bytes.size() - body) /
                         static_cast<double>(std::max<size_t>(scanner.offset() - body, 1));
    return {static_cast<int64_t>(static_cast<double>(rows) * scale), shaped(std::move(sample))};
  }

  int64_t count() override {
    Pieces pieces(format(file()), file().bytes);
    Sweep sweep(file().mapped);
    Progress progress("counting", file().bytes.size());
    int64_t rows = 0;
    while (const std::optional<Piece> piece = nextOf(pieces)) {
      rows += piece->rows;
      sweep.reach(piece->end);
      progress.reach(piece->end);
    }
    return rows;
  }

  int64_t ready(int64_t items, size_t bytes) override {
    int64_t rows = 0;
    auto room = static_cast<double>(bytes);
    for (size_t i = 0; rows < items && (room > 0 || rows == 0) && (i < parsed_.size() || parseMore()); ++i) {
      const Parsed& piece = parsed_[i];
      const int64_t left = lengthOf(piece.rows) - piece.taken;
      const auto fitting = static_cast<int64_t>(std::clamp(room / piece.rowBytes, 1.0, static_cast<double>(left)));
      rows += fitting;
      room = fitting < left ? 0 : room - static_cast<double>(left) * piece.rowBytes;
    }
    return std::min(rows, items);
  }

  rt::HostValue take(int64_t items) override {
    rt::Joiner rows(root_.type);
    while (items > 0) {
      Parsed& piece = parsed_.front();
      const int64_t begin = piece.taken;
      piece.taken = std::min(begin + items, lengthOf(piece.rows));
      rows.add(slice(root_.type, piece.rows, begin, piece.taken));
      items -= piece.taken - begin;
      if (piece.taken == lengthOf(piece.rows)) parsed_.pop_front();
    }
    return std::move(rows).take();
  }

  double share() const override {
    return static_cast<double>(offset_ + 1) / static_cast<double>(file().bytes.size() + 1);
  }

 private:
  /// A piece that has rows left to take.
  struct Parsed {
    rt::HostValue rows;
    double rowBytes;
    int64_t taken = 0;
  };

  const Format& format(const FileBytes& text) {
    if (!std::exchange(hasNumerals_, true)) chooseNumerals(format_, text);
    return format_;
  }

  /// Adds the offsets or the width of a matrix's rows to its one column.
  rt::HostValue shaped(rt::HostValue columns) const {
    if (root_.parts[0].type.kind == rt::Type::Kind::Array) {
      columns.insert(columns.begin() + 1, evenRows(root_.parts[0], lengthOf(columns), std::ssize(format_.sources)));
    }
    return columns;
  }

  void tally(std::vector<int64_t>& counts, const host::Buffer<Cell>& cells) const {
    for (const Source& source : format_.sources) {
      if (source.cell >= cells.size()) continue;
      counts[source.column] += format_.columns[source.column] ? 1 : std::ssize(cells[source.cell].raw);
    }
  }

  std::optional<Piece> nextOf(Pieces& pieces) const {
    return locatingFlaws(file(), format_.head, [&] { return pieces.next(); });
  }

  bool parseMore() {
    if (!pieces_) pieces_.emplace(format(file()), file().bytes);
    while (std::optional<Piece> piece = nextOf(*pieces_)) {
      sweep_.reach(offset_ = piece->end);
      if (piece->rows == 0) continue;
      size_t bytes = 1;
      for (const Piece::Column& column : piece->columns)
        bytes += column.items.size() + column.ends.size() * sizeof(int64_t);
      const double rowBytes = static_cast<double>(bytes) / static_cast<double>(piece->rows);
      parsed_.push_back({shaped(valueOf(format_, *piece)), rowBytes});
      return true;
    }
    return false;
  }

  Layout root_;
  Format format_;
  bool hasNumerals_ = false;
  std::optional<Pieces> pieces_;
  std::deque<Parsed> parsed_;
  size_t offset_ = 0;
  Sweep sweep_{file().mapped};
};

}  // namespace

std::unique_ptr<ValueReader> readTable(const rt::Type& type, Format format, FileBytes text) {
  return std::make_unique<TableReader>(type, std::move(format), std::move(text));
}

}  // namespace pipec::data::csv
