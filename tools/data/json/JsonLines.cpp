#include "tools/data/json/JsonLines.h"

#include <deque>
#include <utility>

#include "runtime/host/ThreadPool.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/json/JsonReader.h"
#include "tools/data/print/Printer.h"
#include "tools/data/values/PieceReader.h"

namespace pipec::data {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

/// The first line break from `offset` on that parts two items. One inside an item has punctuation on one side.
size_t nextBreak(std::string_view text, size_t offset) {
  const auto isAmong = [&](size_t at, std::string_view signs) {
    return at < text.size() && signs.find(text[at]) != signs.npos;
  };
  while ((offset = text.find('\n', offset)) != text.npos) {
    const size_t after = text.find_first_not_of(kSpaces, offset);
    if (!isAmong(text.find_last_not_of(kSpaces, offset), ",:[{") && !isAmong(after, ",:]}")) return offset;
    offset = after;
  }
  return text.size();
}

class Pass {
 public:
  Pass(const rt::Type& type, std::string_view text) : type_(type), text_(text) {}

  std::optional<Piece> next() {
    while (parts_.size() < piecesAtOnce() && planned_ < text_.size()) {
      const size_t start = std::exchange(planned_, nextBreak(text_, planned_ + kTextPieceBytes));
      parts_.emplace_back(type_, text_.substr(0, planned_), start);
    }
    if (parts_.empty()) return std::nullopt;
    Part& part = parts_.front();
    part.parsing.finish();
    Piece piece{std::move(part.items), static_cast<double>(part.end) / static_cast<double>(text_.size())};
    parts_.pop_front();
    return piece;
  }

 private:
  struct Part {
    Part(const rt::Type& type, std::string_view text, size_t start)
        : end(text.size()), parsing([=, this, &type] { items = readJson(type, text, JsonForm::Lines, start); }) {}

    size_t end;
    rt::HostValue items;
    host::Errand parsing;  ///< Last, so that it ends first.
  };

  const rt::Type& type_;
  std::string_view text_;
  size_t planned_ = 0;
  std::deque<Part> parts_;
};

class LinesWriter final : public ChunkWriter {
 public:
  LinesWriter(std::FILE* file, const rt::Type& type) : put_(sinkOf(file)), root_(type) {}

  void add(const rt::HostValue& chunk) override {
    for (int64_t i = 0; i < rt::lengthOf(chunk); ++i) {
      printPart(put_, root_.parts[0], chunk, i, Notation::Json);
      put_("\n");
    }
  }

 private:
  TextSink put_;
  Layout root_;
};

}  // namespace

std::unique_ptr<ValueReader> openJsonLines(const rt::Type& type, const FileBytes& text) {
  checkFitsJsonLines(type);
  // Records have no bracket at their start, so this is one array of them, whatever the file is called.
  const size_t first = text.bytes.find_first_not_of(kSpaces);
  if (type.parts[0].kind == rt::Type::Kind::Record && first != std::string_view::npos && text.bytes[first] == '[')
    return readFromMemory(type, readJson(type, text.bytes));
  const auto start = [&type, text] { return std::bind_front(&Pass::next, std::make_shared<Pass>(type, text.bytes)); };
  return readByPieces(type, text, start);
}

void checkFitsJsonLines(const rt::Type& type) {
  if (type.kind != rt::Type::Kind::Array) refuse("JSON Lines hold an array, and not `{}`: use .json", toString(type));
}

std::unique_ptr<ChunkWriter> startJsonLines(std::FILE* file, const rt::Type& type) {
  return std::make_unique<LinesWriter>(file, type);
}

}  // namespace pipec::data
