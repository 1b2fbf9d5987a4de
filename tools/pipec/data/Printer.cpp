#include "tools/pipec/data/Printer.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "tools/pipec/data/Layout.h"
#include "tools/pipec/data/TypedValue.h"

namespace pipec::data {
namespace {

constexpr int64_t kMaxItemsShown = 100;
constexpr int64_t kItemsAtEachEnd = 5;

class Printer {
 public:
  Printer(std::FILE* file, const rt::HostValue& value, Notation notation)
      : file_(file), value_(value), json_(notation == Notation::Json) {}

  void print(const Layout& layout, int64_t index) {
    switch (layout.type.kind) {
      case rt::Type::Kind::Scalar: return printScalar(layout.type.scalar, layout.word(value_, index));
      case rt::Type::Kind::Tuple: return printFields(layout, index, json_ ? "[]" : "()");
      case rt::Type::Kind::Record: return printFields(layout, index, "{}");
      case rt::Type::Kind::Array: return printArray(layout, index);
      case rt::Type::Kind::Text: return put(quote(layout.text(value_, index)));
    }
  }

 private:
  void printScalar(Scalar type, Word word) {
    bool needsQuotes = json_ && isFloat(type) && !std::isfinite(decodeFloat(type, word));
    put(needsQuotes ? quote(formatWord(type, word)) : formatWord(type, word));
  }

  void printFields(const Layout& layout, int64_t index, std::string_view brackets) {
    put(brackets.substr(0, 1));
    for (size_t i = 0; i < layout.parts.size(); ++i) {
      if (i > 0) put(", ");
      // Field names are identifiers, so they need no escapes.
      if (layout.isRecord()) put(json_ ? '"' + layout.type.names[i] + "\": " : layout.type.names[i] + ": ");
      print(layout.parts[i], index);
    }
    put(brackets.substr(1));
  }

  void printArray(const Layout& layout, int64_t index) {
    auto [begin, end] = layout.bounds(value_, index);
    put("[");
    if (json_ || end - begin <= kMaxItemsShown) {
      printItems(layout.parts[0], begin, end);
      put("]");
      return;
    }
    printItems(layout.parts[0], begin, begin + kItemsAtEachEnd);
    put(", ..., ");
    printItems(layout.parts[0], end - kItemsAtEachEnd, end);
    put(fmt::format("] ({} items)", end - begin));
  }

  void printItems(const Layout& item, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      if (i > begin) put(", ");
      print(item, i);
    }
  }

  void put(std::string_view text) { std::fwrite(text.data(), 1, text.size(), file_); }

  std::FILE* file_;
  const rt::HostValue& value_;
  bool json_;
};

}  // namespace

void print(std::FILE* file, const rt::Type& type, const rt::HostValue& value, Notation notation) {
  Printer(file, value, notation).print(Layout(type), 0);
}

std::string quote(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string textOf(const rt::HostValue& value) { return Layout(textType()).text(value, 0); }

}  // namespace pipec::data
