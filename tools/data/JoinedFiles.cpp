#include "tools/data/JoinedFiles.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <map>

#include "tools/data/csv/Csv.h"
#include "tools/data/csv/Text.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/values/ArrayBuilder.h"
#include "tools/data/values/Names.h"
#include "tools/data/values/PieceReader.h"

namespace pipec::data {
namespace {

namespace fs = std::filesystem;

/// What the folders above a file say of all its rows, as Hive, Spark, pandas and DuckDB write it.
struct Partition {
  explicit Partition(const FileName& file) {
    for (const fs::path& part : fs::path(file.path).parent_path().lexically_proximate(file.root)) {
      const std::string folder = part;
      const size_t equals = folder.find('=');
      if (equals == 0 || equals == std::string::npos) continue;
      keys.push_back(folder.substr(0, equals));
      csv::appendTextCell(cells += cells.empty() ? "" : ",", unescaped(folder.substr(equals + 1)), ',',
                          CsvGuard::Formulas);
    }
  }

  static std::string unescaped(std::string text) {
    if (text == "__HIVE_DEFAULT_PARTITION__") return "";
    for (size_t at = 0; (at = text.find('%', at)) < text.size() - 2 && text.size() > 2; ++at) {
      uint8_t byte = 0;
      if (std::from_chars(&text[at + 1], &text[at + 3], byte, 16).ptr == &text[at + 3])
        text.replace(at, 3, 1, static_cast<char>(byte));
    }
    return text;
  }

  /// A table with these keys.
  FileBytes tableOf(std::string_view rows) const {
    return FileBytes::owning(host::Bytes(fmt::format("{}\n{}", fmt::join(fieldNamesOf(keys), ","), rows)));
  }

  bool gives(const std::string& field) const { return !findName(keys, field).empty(); }

  std::vector<std::string> keys;
  std::string cells;  ///< The values, as a row of CSV.
};

const FormatOptions kPlainTable{.hasHeader = true, .separator = ',', .decimalMark = '.'};

/// An array of those fields that the partition gives, or of those that it does not.
rt::Type fieldsOf(const rt::Type& array, const Partition& partition, bool given) {
  const rt::Type& item = array.parts[0];
  if (item.kind != rt::Type::Kind::Record) return given ? arrayType(recordType({}, {})) : array;
  rt::Type kept = recordType({}, {});
  for (size_t i = 0; i < item.parts.size(); ++i) {
    if (partition.gives(item.names[i]) != given) continue;
    kept.names.push_back(item.names[i]);
    kept.parts.push_back(item.parts[i]);
  }
  return arrayType(kept);
}

/// Puts a partition's values among the columns of a file's own items.
class Completer {
 public:
  Completer(const rt::Type& type, const FileName& file)
      : array_(type),
        partition_(file),
        own_(fieldsOf(type, partition_, false)),
        given_(fieldsOf(type, partition_, true)) {
    if (given_.parts[0].parts.empty()) return;
    values_ = withContext("its folders' names", [&] {
      return openCsv(given_, "", partition_.tableOf(partition_.cells), ',', kPlainTable)->whole();
    });
  }

  /// What the file itself must hold.
  const rt::Type& ownType() const { return own_; }

  rt::HostValue complete(const rt::HostValue& own) const {
    if (values_.empty()) return own;
    const Layout given(given_);
    ArrayBuilder builder(given);
    for (const Layout& field : given.parts[0].parts) {
      if (!field.isScalar() && !field.isText()) refuse("a folder's name cannot give `{}`", toString(field.type));
      const host::Bytes text = field.isText() ? field.text(values_, 0) : "";
      for (int64_t i = 0; i < lengthOf(own); ++i)
        field.isText() ? builder.addText(field, text) : builder.addWord(field, field.word(values_, 0));
    }
    const rt::HostValue repeated = std::move(builder).take(lengthOf(own));
    rt::HostValue items{own[0]};
    auto nextOwn = own.begin() + 1, nextGiven = repeated.begin() + 1;
    const Layout& record = array_.parts[0];
    for (size_t i = 0; i < record.parts.size(); ++i) {
      auto& next = partition_.gives(record.type.names[i]) ? nextGiven : nextOwn;
      while (items.size() < record.parts[i].endLeaf) items.push_back(*next++);
    }
    return items;
  }

 private:
  Layout array_;
  Partition partition_;
  rt::Type own_;
  rt::Type given_;
  rt::HostValue values_;  ///< One item of `given_`.
};

class Pass {
 public:
  Pass(const rt::Type& type, std::vector<FileName> files, PartOpener open)
      : type_(type), files_(std::move(files)), open_(std::move(open)) {
    for (const FileName& file : files_) {
      std::error_code error;
      const auto bytes = static_cast<double>(fs::file_size(file.path, error));
      starts_.push_back(starts_.back() + 1 + (error ? 0 : bytes));
    }
  }

  std::optional<Piece> next() {
    for (; index_ < files_.size(); ++index_, reader_.reset()) {
      if (std::optional<Piece> piece = withContext(files_[index_].path, [&] { return nextOfFile(); })) return piece;
    }
    return std::nullopt;
  }

 private:
  std::optional<Piece> nextOfFile() {
    if (!reader_) {
      reader_ = open_(completer_.emplace(type_, files_[index_]).ownType(), files_[index_]);
      sweep_ = Sweep(reader_->file().mapped);
    }
    const std::optional<Piece> piece = whileUnchanged(reader_->file().mapped, [&] { return reader_->nextPiece(); });
    if (!piece) return piece;
    sweep_.reach(static_cast<size_t>(piece->share * static_cast<double>(reader_->file().bytes.size())));
    return Piece{completer_->complete(piece->items),
                 std::lerp(starts_[index_], starts_[index_ + 1], piece->share) / starts_.back()};
  }

  const rt::Type& type_;
  std::vector<FileName> files_;
  PartOpener open_;
  std::vector<double> starts_{0};  ///< The bytes before each file, and then of all.
  size_t index_ = 0;
  std::optional<Completer> completer_;
  std::unique_ptr<ValueReader> reader_;
  Sweep sweep_{nullptr};
};

/// A type that holds the values of both.
rt::Type commonType(const rt::Type& a, const rt::Type& b) {
  using Kind = rt::Type::Kind;
  const auto isCell = [](const rt::Type& type) { return type.kind == Kind::Scalar || type.kind == Kind::Text; };
  rt::Type common = a;
  if (isCell(a) && isCell(b) && (a.kind != b.kind || a.isTime() != b.isTime())) {
    common = textType();
  } else if (a.kind != b.kind || a.names != b.names || a.parts.size() != b.parts.size()) {
    refuse("it holds `{}`, but those before it hold `{}`", toString(b), toString(a));
  } else if (a.scalar != b.scalar) {
    common = a.isTime() ? rt::Type::of(Time::Timestamp)
                        : scalarType(isFloat(a.scalar) || isFloat(b.scalar) ? Scalar::F64 : Scalar::I64);
  }
  for (size_t i = 0; a.kind == b.kind && i < a.parts.size(); ++i) common.parts[i] = commonType(a.parts[i], b.parts[i]);
  if (common.isArray() && (a.filler || b.filler)) common.filler.emplace();
  return common;
}

/// Adds a field for each key that the files lack.
void addKeys(rt::Type& item, const std::vector<FileName>& files) {
  const Partition first(files[0]);
  if (first.keys.empty() || item.kind != rt::Type::Kind::Record) return;
  std::string rows;
  for (const FileName& file : files) rows += Partition(file).cells + '\n';
  const rt::Type keys =
      withContext("the folders' names", [&] { return loadCsv(first.tableOf(rows), ',', kPlainTable).type.parts[0]; });
  for (size_t i = 0; i < keys.parts.size(); ++i) {
    if (!findName(item.names, keys.names[i]).empty()) continue;
    item.names.push_back(keys.names[i]);
    item.parts.push_back(keys.parts[i]);
  }
}

}  // namespace

std::unique_ptr<ValueReader> joinFiles(const rt::Type& type, std::vector<FileName> files, PartOpener open) {
  if (!type.isArray()) refuse("several files are read as one array, not `{}`", toString(type));
  return readByPieces(type, {}, [&type, files = std::move(files), open = std::move(open)] {
    return std::bind_front(&Pass::next, std::make_shared<Pass>(type, files, open));
  });
}

TypedValue loadFiles(const std::vector<FileName>& files, const std::function<TypedValue(const FileName&)>& load,
                     const PartOpener& open) {
  std::map<std::string, TypedValue> loaded;
  std::optional<rt::Type> type;
  for (const FileName& file : files) {
    withContext(file.path, [&] {
      const TypedValue& own = loaded[file.path] = load(file);
      if (!own.type.isArray()) refuse("several files are read as one array, not `{}`", toString(own.type));
      // An empty table shows no types.
      if (lengthOf(own.value) > 0) type = commonType(type.value_or(own.type), own.type);
    });
  }
  if (!type) type = loaded.begin()->second.type;
  addKeys(type->parts[0], files);
  const auto reuse = [&](const rt::Type& wanted, const FileName& file) {
    const TypedValue& own = loaded.at(file.path);
    return own.type == wanted ? readFromMemory(wanted, own.value) : open(wanted, file);
  };
  return {*type, joinFiles(*type, files, reuse)->whole()};
}

}  // namespace pipec::data
