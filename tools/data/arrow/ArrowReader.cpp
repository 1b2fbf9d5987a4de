// Reading a table's parts on several threads.
#include <algorithm>
#include <deque>
#include <set>

#include "runtime/host/ThreadPool.h"
#include "tools/data/arrow/Arrow.h"
#include "tools/data/arrow/Importer.h"
#include "tools/data/arrow/Library.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/values/Names.h"
#include "tools/data/values/PieceReader.h"

namespace pipec::data {
namespace arrow {
namespace {

using enum Field::Kind;

/// Of one part, so that a thread can finish any usual row group before it is asked for.
constexpr size_t kMostBytesAhead = 64 << 20;
/// With fewer rows, codes save less time than it takes to compile a script for them.
constexpr int64_t kLeastCodedRows = 1 << 19;
constexpr int64_t kMostCodedTexts = 1 << 12;

class Table {
 public:
  Table(Container container, FileBytes file) : container_(container), file_(std::move(file)) {
    bridge::Source* source = nullptr;
    check(library().open(container, file_.bytes, source));
    source_.reset(source);
    for (int part = 0; part < source->parts(); ++part) {
      int64_t end = 0;
      if (source->rows(part) < 0 || __builtin_add_overflow(rows(), source->rows(part), &end))
        check("a part's length is impossible");
      starts_.push_back(end);
    }
  }

  const bridge::Source& source() const { return *source_; }
  int64_t rowsBefore(int part) const { return starts_[part]; }
  int64_t rows() const { return starts_.back(); }

  Field schema() const {
    Owned<ArrowSchema> schema;
    check(source_->describe(schema));
    return Field(schema);
  }

  void check(bridge::Failure failure) const {
    if (!failure) return;
    refuse("it is not {} file, or is damaged or cut short: {}",
           container_ == Container::Parquet ? "a Parquet" : "an Arrow", failure);
  }

 private:
  Container container_;
  FileBytes file_;
  std::unique_ptr<bridge::Source> source_;
  std::vector<int64_t> starts_{0};
};

/// The batches of some columns in one part.
class Batches {
 public:
  Batches(const Table& table, int part, std::span<const int> columns)
      : table_(table), row_(table.rowsBefore(part)), end_(table.rowsBefore(part + 1)) {
    table.check(table.source().read(part, columns, stream_));
    Owned<ArrowSchema> schema;
    check(stream_.get_schema(&stream_, &schema));
    schema_.emplace(schema);
  }

  /// Gives `use` the schema, the next batch and the number of its first row. False if none is left.
  template <typename Use>
  bool next(Use use) {
    Owned<ArrowArray> batch;
    check(stream_.get_next(&stream_, &batch));
    if (batch.release ? batch.length > end_ - row_ : row_ != end_) table_.check("a part's length is wrong");
    if (batch.release) use(*schema_, batch, std::exchange(row_, row_ + batch.length));
    return batch.release != nullptr;
  }

 private:
  void check(int status) {
    if (status == ENOMEM) throw std::bad_alloc();
    const char* message = status == 0 ? nullptr : stream_.get_last_error(&stream_);
    if (status != 0) table_.check(message ? message : "no reason is given");
  }

  const Table& table_;
  int64_t row_;
  int64_t end_;
  Owned<ArrowArrayStream> stream_;
  std::optional<Field> schema_;
};

struct Job {
  std::shared_ptr<const Table> table;
  Layout array;
  Selection selection;
  size_t bytesAhead;
  mutable Codebooks codebooks;
};

/// A part, of which another thread reads the start.
class Part {
 public:
  Part(const Job& job, int index) : job_(job), index_(index), reading_([this] { readSome(); }) {}

  std::optional<Piece> next() {
    reading_.finish();
    if (pieces_.empty()) readSome();
    if (pieces_.empty()) return std::nullopt;
    Piece piece = std::move(pieces_.front());
    pieces_.pop_front();
    return piece;
  }

 private:
  void readSome() {
    if (!batches_) batches_.emplace(*job_.table, index_, job_.selection.columns);
    size_t bytes = 0;
    const auto add = [&](const Field& schema, const ArrowArray& batch, int64_t row) {
      const double share = static_cast<double>(row + batch.length) / static_cast<double>(job_.table->rows());
      bytes += sizeOf(pieces_.emplace_back(
          importBatch(job_.array, job_.selection.role, schema, batch, row, job_.codebooks), share));
    };
    while (!hasEnded_ && bytes <= job_.bytesAhead) hasEnded_ = !batches_->next(add);
  }

  const Job& job_;
  int index_;
  std::optional<Batches> batches_;
  std::deque<Piece> pieces_;
  bool hasEnded_ = false;
  host::Errand reading_;  ///< Last, so that it ends first.
};

class Pass {
 public:
  explicit Pass(std::shared_ptr<const Job> job) : job_(std::move(job)) {}

  std::optional<Piece> next() {
    for (;; parts_.pop_front()) {
      while (parts_.size() < piecesAtOnce() && begun_ < job_->table->source().parts())
        parts_.emplace_back(*job_, begun_++);
      if (parts_.empty()) return std::nullopt;
      if (std::optional<Piece> piece = parts_.front().next()) return piece;
    }
  }

 private:
  std::shared_ptr<const Job> job_;
  int begun_ = 0;
  std::deque<Part> parts_;
};

std::unique_ptr<ValueReader> read(const FileBytes& file, const std::shared_ptr<const Job>& job) {
  const auto start = [job] { return std::bind_front(&Pass::next, std::make_shared<Pass>(job)); };
  return readByPieces(job->array.type, file, start, job->table->rows());
}

/// Those of a record's texts that the first batch has as codes into a small dictionary.
std::vector<size_t> codedFieldsOf(const Job& job) {
  const Layout& item = job.array.parts[0];
  std::vector<size_t> fields;
  if (!item.isRecord() || job.table->rows() < kLeastCodedRows) return fields;
  Batches(*job.table, 0, job.selection.columns).next([&](const Field& table, const ArrowArray& batch, int64_t) {
    for (size_t i = 0; i < item.parts.size(); ++i) {
      const size_t column = table.find(item.type.names[i]);
      const Field& field = table.children[column];
      const bool hasTexts = field.kind == Dictionary && field.children[0].holdsText();
      if (item.parts[i].isText() && hasTexts && batch.children[column]->dictionary->length <= kMostCodedTexts)
        fields.push_back(i);
    }
  });
  return fields;
}

std::vector<rt::HostValue> readCoded(const FileBytes& file, const Job& plain, std::span<const size_t> fields) {
  rt::Type type = plain.array.type;
  for (const size_t field : fields) type.parts[0].parts[field] = scalarType(driver::kCodeType);
  const auto job = std::make_shared<Job>(plain.table, Layout(type), plain.selection, plain.bytesAhead);
  for (const size_t field : fields)
    job->codebooks.try_emplace(job->array.parts[0].parts[field].leaf, plain.array.parts[0].parts[field].type);
  std::vector<rt::HostValue> values{read(file, job)->whole()};
  for (auto& [leaf, codebook] : job->codebooks) values.push_back(std::move(codebook).take());
  return values;
}

/// The fields that hold a null, or whose struct or code does.
using Gaps = std::set<const Field*>;

void addGaps(Gaps& gaps, const Field& field, const ArrowArray& array) {
  if (field.kind == Null || (array.null_count != 0 && array.buffers[0])) gaps.insert(&field);
  for (size_t i = 0; i < field.children.size(); ++i) {
    if (field.kind != List && gaps.contains(&field)) gaps.insert(&field.children[i]);
    addGaps(gaps, field.children[i], field.kind == Dictionary ? *array.dictionary : *array.children[i]);
  }
}

bool hasType(const Field& field) {
  return field.kind != Other && (field.kind != Struct || !field.children.empty()) &&
         std::ranges::all_of(field.children, hasType);
}

/// Only a float, a text and a list have a value that shows a gap.
rt::Type typeOf(const Field& field, const Gaps& gaps) {
  const bool hasGaps = gaps.contains(&field);
  if (field.kind == Dictionary) return typeOf(field.children[0], gaps);
  if (field.kind == Number && (!hasGaps || isFloat(field.scalar))) return scalarType(field.scalar);
  if (field.kind == Number || field.kind == Decimal || field.kind == Null) return scalarType(Scalar::F64);
  if (field.kind == Moment && !hasGaps) return rt::Type::of(field.time);
  std::vector<std::string> names;
  std::vector<rt::Type> parts;
  for (const Field& child : field.children) {
    names.push_back(child.name);
    parts.push_back(typeOf(child, gaps));
  }
  if (field.kind == Struct) return recordType(fieldNamesOf(names), parts);
  rt::Type array = field.kind == List ? arrayType(parts[0]) : textType();
  if (hasGaps) array.filler.emplace();
  return array;
}

}  // namespace
}  // namespace arrow

std::unique_ptr<ValueReader> openArrow(Container container, const rt::Type& type, const std::string& name,
                                       const FileBytes& file, size_t memoryBytes) {
  if (type.kind != rt::Type::Kind::Array) refuse("a table is read as an array of its rows, not `{}`", toString(type));
  const auto table = std::make_shared<arrow::Table>(container, file);
  const Layout array(type);
  const size_t bytesAhead = std::min(memoryBytes / 4 / piecesAtOnce(), arrow::kMostBytesAhead);
  const auto job =
      std::make_shared<arrow::Job>(table, array, select(table->schema(), array.parts[0], name), bytesAhead);
  std::unique_ptr<ValueReader> reader = read(file, job);
  const std::vector<size_t> fields = codedFieldsOf(*job);
  for (const size_t field : fields) reader->coding.leaves.push_back(array.parts[0].parts[field].leaf);
  reader->coding.read = [=] { return readCoded(file, *job, fields); };
  return reader;
}

TypedValue loadArrow(Container container, const FileBytes& file) {
  const auto table = std::make_shared<arrow::Table>(container, file);
  arrow::Field schema = table->schema();
  arrow::Selection selection{arrow::Selection::Role::InOrder};
  for (int i = 0; i < std::ssize(schema.children); ++i) {
    if (arrow::hasType(schema.children[i])) selection.columns.push_back(i);
  }
  std::erase_if(schema.children, std::not_fn(arrow::hasType));
  if (schema.children.empty()) refuse("it has no column of a type that Pipe has");
  arrow::Gaps gaps;
  for (int part = 0; part < table->source().parts(); ++part) {
    arrow::Batches batches(*table, part, selection.columns);
    while (batches.next(
        [&](const arrow::Field&, const ArrowArray& batch, int64_t) { arrow::addGaps(gaps, schema, batch); })) {
    }
  }
  const rt::Type type = arrayType(arrow::typeOf(schema, gaps));
  return {type,
          read(file, std::make_shared<arrow::Job>(table, Layout(type), selection, arrow::kMostBytesAhead))->whole()};
}

}  // namespace pipec::data
