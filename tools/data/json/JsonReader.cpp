// Reads events rather than a document: only they carry a number's digits, and a large file needs no tree.
#include "tools/data/json/JsonReader.h"

#include <algorithm>
#include <cstring>
#include <istream>
#include <map>
#include <nlohmann/json.hpp>

#include "tools/data/files/Progress.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/values/Layout.h"
#include "tools/data/values/Names.h"
#include "tools/data/values/Number.h"

namespace pipec::data {
namespace {

using nlohmann::json;

/// Hands text to the parser piece by piece, which is the only way to learn how far that has come.
class WatchedText final : public std::streambuf {
 public:
  explicit WatchedText(std::string_view text) : text_(text), progress_("parsing", text.size()) {}

 private:
  int_type underflow() override {
    constexpr size_t kPieceBytes = 1 << 16;
    progress_.reach(given_);
    piece_ = text_.substr(given_, kPieceBytes);
    given_ += piece_.size();
    setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
    return piece_.empty() ? traits_type::eof() : traits_type::to_int_type(piece_[0]);
  }

  std::string_view text_;
  Progress progress_;
  std::string piece_;
  size_t given_ = 0;
};

class JsonReader final : public json::json_sax_t {
 public:
  explicit JsonReader(const rt::Type& type) : root_(type), value_(root_.endLeaf), columns_(root_.endLeaf) {
    startOffsets(root_);
  }

  rt::HostValue finish() && {
    std::vector<rt::Leaf> leaves = leavesOf(root_.type);
    for (size_t i = 0; i < leaves.size(); ++i) {
      if (leaves[i].column) value_[i] = columnOf(std::move(columns_[i]), bytesOf(leaves[i].scalar));
    }
    return std::move(value_);
  }

  bool null() override { mismatch(next(), "null"); }
  bool binary(binary_t&) override { mismatch(next(), "binary data"); }
  // Only a number with a minus sign comes here, so zero is `-0`.
  bool number_integer(int64_t value) override { return number(value == 0 ? "-0" : std::to_string(value)); }
  bool number_unsigned(uint64_t value) override { return number(std::to_string(value)); }
  bool number_float(double, const std::string& decimal) override { return number(decimal); }

  bool boolean(bool value) override {
    const Layout& layout = next();
    if (!layout.isScalar() || layout.type.scalar != Scalar::Bool) mismatch(layout, value ? "true" : "false");
    put(layout, Scalar::Bool, value);
    return true;
  }

  bool string(std::string& text) override {
    const Layout& layout = next();
    if (layout.isBytes()) {
      host::Buffer<char>& bytes = columns_[layout.parts[0].leaf];
      bytes.insert(bytes.end(), text.begin(), text.end());
      endArray(layout, text.size());
    } else if (layout.isScalar() && isFloat(layout.type.scalar) && isNonFiniteName(text)) {
      put(layout, layout.type.scalar, encodeFloat(layout.type.scalar, std::stod(text)));
    } else {
      mismatch(layout, "a string");
    }
    return true;
  }

  bool start_array(size_t) override {
    const Layout& layout = next();
    if (layout.isScalar() || layout.isRecord()) mismatch(layout, "an array");
    open_.push_back({&layout});
    return true;
  }

  bool end_array() override {
    Open closed = close();
    if (closed.layout->isArray()) {
      endArray(*closed.layout, closed.items);
    } else if (closed.items < closed.layout->parts.size()) {
      mismatch(*closed.layout, "too few items");
    }
    return true;
  }

  bool start_object(size_t) override {
    const Layout& layout = next();
    if (!layout.isRecord()) mismatch(layout, "an object");
    open_.push_back({.layout = &layout, .given = std::vector<bool>(layout.parts.size())});
    return true;
  }

  bool key(std::string& name) override {
    Open& record = open_.back();
    const std::vector<std::string>& names = record.layout->type.names;
    record.field = std::ranges::find(names, name) - names.begin();
    if (record.field == names.size()) record.field = std::ranges::find(names, fieldNameOf(name, 0)) - names.begin();
    if (record.field == names.size())
      fail(fmt::format("`{}` has no field {}", toString(close().layout->type), cite(name)));
    if (record.given[record.field]) fail("the field is given twice");
    record.given[record.field] = true;
    return true;
  }

  bool end_object() override {
    Open closed = close();
    size_t missing = std::find(closed.given.begin(), closed.given.end(), false) - closed.given.begin();
    if (missing < closed.given.size()) fail(fmt::format("field `{}` is missing", closed.layout->type.names[missing]));
    return true;
  }

  bool parse_error(size_t, const std::string&, const json::exception& error) override { refuseJson(error); }

 private:
  /// An array, tuple or record that has begun.
  struct Open {
    const Layout* layout;
    size_t items = 0;
    size_t field = 0;
    std::vector<bool> given;
  };

  /// What the value that is starting must be.
  const Layout& next() {
    if (open_.empty()) return root_;
    Open& parent = open_.back();
    size_t position = parent.items++;
    if (parent.layout->isArray()) return parent.layout->parts[0];
    if (parent.layout->isRecord()) return parent.layout->parts[parent.field];
    if (position == parent.layout->parts.size()) mismatch(*close().layout, "too many items");
    return parent.layout->parts[position];
  }

  Open close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    return closed;
  }

  bool number(std::string_view decimal) {
    const Layout& layout = next();
    std::optional<Word> word = layout.isScalar() ? parseNumber(layout.type.scalar, decimal) : std::nullopt;
    if (!word) mismatch(layout, decimal);
    put(layout, layout.type.scalar, *word);
    return true;
  }

  void startOffsets(const Layout& layout) {
    if (layout.hasOffsets()) put(layout, Scalar::I64, 0);
    for (const Layout& part : layout.parts) startOffsets(part);
  }

  void endArray(const Layout& layout, Word items) {
    if (!layout.hasOffsets()) {
      const Word width = lengths_.try_emplace(layout.leaf, items).first->second;
      if (items != width)
        fail(fmt::format("`{}` needs rows of one length, but after one of {} comes one of {}", toString(root_.type),
                         width, items));
      value_[layout.leaf] = items;
      return;
    }
    Word start = 0;
    std::memcpy(&start, &columns_[layout.leaf].end()[-int{sizeof start}], sizeof start);
    put(layout, Scalar::I64, start + items);
  }

  void put(const Layout& layout, Scalar type, Word word) {
    if (!layout.inArray) {
      value_[layout.leaf] = word;
      return;
    }
    const auto* bytes = reinterpret_cast<const char*>(&word);
    columns_[layout.leaf].insert(columns_[layout.leaf].end(), bytes, bytes + bytesOf(type));
  }

  [[noreturn]] void mismatch(const Layout& layout, std::string_view found) const {
    fail(fmt::format("expected `{}`, found {}", toString(layout.type), found));
  }

  [[noreturn]] void fail(std::string_view message) const {
    std::string path;
    for (const Open& parent : open_) {
      path += parent.layout->isRecord() ? '.' + parent.layout->type.names[parent.field]
                                        : fmt::format("[{}]", parent.items - 1);
    }
    refuse("{}{}{}", message, path.empty() ? "" : " at ", path);
  }

  Layout root_;
  rt::HostValue value_;
  std::vector<host::Buffer<char>> columns_;
  std::map<size_t, Word> lengths_;  ///< By leaf: of the first array, where all must agree.
  std::vector<Open> open_;
};

}  // namespace

bool isJson(std::string_view text) { return json::accept(text); }

void refuseJson(const std::exception& error) {
  std::string_view message = error.what();
  refuse("JSON {}", message.substr(message.find("] ") + 2));
}

rt::HostValue readJson(const rt::Type& type, std::string_view text) {
  // The library would take it for the end, and drop the rest.
  if (size_t zero = text.find('\0'); zero != std::string_view::npos) refuse("JSON has a zero at byte {}", zero);
  JsonReader reader(type);
  WatchedText watched(text);
  std::istream stream(&watched);
  json::sax_parse(stream, &reader);
  return std::move(reader).finish();
}

}  // namespace pipec::data
