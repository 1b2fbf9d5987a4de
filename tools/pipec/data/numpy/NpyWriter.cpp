#include <fmt/format.h>

#include <algorithm>

#include "tools/pipec/data/Encoding.h"
#include "tools/pipec/data/Layout.h"
#include "tools/pipec/data/Progress.h"
#include "tools/pipec/data/Raw.h"
#include "tools/pipec/data/Refusal.h"
#include "tools/pipec/data/numpy/Npy.h"
#include "tools/pipec/data/numpy/NpyHeader.h"

namespace pipec::data {
namespace {

constexpr size_t kHeaderAlignment = 64;
/// With ten bytes before it and a newline after, the longest header whose padded length fits 16 bits.
constexpr size_t kMostOfVersion1 = (1 << 16) - 11;

Scalar storedAs(Scalar type) { return type == Scalar::BF16 ? Scalar::F32 : type; }

bool holdsArray(const rt::Type& type) {
  return type.kind == rt::Type::Kind::Array || std::ranges::any_of(type.parts, holdsArray);
}

std::u32string charactersOf(std::string_view text) {
  if (!isUtf8(text) || text.ends_with('\0')) {
    refuse("a .npy file cannot hold text that is not UTF-8, or that ends in a zero byte");
  }
  std::u32string characters;
  while (!text.empty()) characters += *takeCharacter(text);
  return characters;
}

/// The items of the innermost dimension, which lie at positions `begin` to `end` of their columns.
class Items {
 public:
  Items(const Layout& item, const rt::HostValue& value, int64_t begin, int64_t end)
      : item_(item), value_(value), begin_(begin), end_(end), textWidths_(value.size(), 1) {
    measureText(item);
  }

  std::string describe() const { return describe(item_); }

  void write(std::FILE* file) const {
    if (item_.isScalar() && item_.inArray && storedAs(item_.type.scalar) == item_.type.scalar) {
      return writeRaw(file, item_, value_, begin_, end_);
    }
    Progress progress("writing", end_ - begin_);
    std::string bytes;
    for (int64_t i = begin_; i < end_; ++i) {
      progress.reach(i - begin_);
      bytes.clear();
      append(bytes, item_, i);
      std::fwrite(bytes.data(), 1, bytes.size(), file);
    }
  }

 private:
  void measureText(const Layout& part) {
    for (const Layout& inner : part.parts) measureText(inner);
    for (int64_t i = begin_; part.isText() && i < end_; ++i) {
      textWidths_[part.leaf] = std::max(textWidths_[part.leaf], charactersOf(part.text(value_, i)).size());
    }
  }

  std::string describe(const Layout& part) const {
    if (part.isScalar()) return fmt::format("'{}'", npyCodeOf(storedAs(part.type.scalar)));
    if (part.isText()) return fmt::format("'<U{}'", textWidths_[part.leaf]);
    std::vector<std::string> fields;
    for (size_t i = 0; i < part.parts.size(); ++i) {
      std::string name = part.isRecord() ? part.type.names[i] : fmt::format("f{}", i);
      fields.push_back(fmt::format("('{}', {})", name, describe(part.parts[i])));
    }
    return fmt::format("[{}]", fmt::join(fields, ", "));
  }

  void append(std::string& bytes, const Layout& part, int64_t index) const {
    if (part.isText()) {
      std::u32string characters = charactersOf(part.text(value_, index));
      characters.resize(textWidths_[part.leaf]);
      bytes.append(reinterpret_cast<const char*>(characters.data()), characters.size() * sizeof(char32_t));
    } else if (part.isScalar()) {
      Scalar type = part.type.scalar;
      Word word = part.word(value_, index);
      if (storedAs(type) != type) word = encodeFloat(storedAs(type), decodeFloat(type, word));
      bytes.append(reinterpret_cast<const char*>(&word), bytesOf(storedAs(type)));
    } else {
      for (const Layout& inner : part.parts) append(bytes, inner, index);
    }
  }

  const Layout& item_;
  const rt::HostValue& value_;
  int64_t begin_;
  int64_t end_;
  std::vector<size_t> textWidths_;  ///< By leaf, in characters.
};

void writeHeader(std::FILE* file, const std::string& item, const std::vector<int64_t>& shape) {
  std::string header = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': ({}{}), }}", item,
                                   fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  char version = header.size() <= kMostOfVersion1 ? 1 : 2;
  size_t lengthBytes = 2 * version;
  std::string start = std::string(kNpyMagic) + version + '\0';
  while ((start.size() + lengthBytes + header.size() + 1) % kHeaderAlignment != 0) header += ' ';
  header += '\n';
  size_t length = header.size();
  std::fwrite(start.data(), 1, start.size(), file);
  std::fwrite(&length, 1, lengthBytes, file);
  std::fwrite(header.data(), 1, header.size(), file);
}

}  // namespace

void checkFitsNpy(const rt::Type& type) {
  const rt::Type* item = &type;
  size_t dimensions = 0;
  for (; item->kind == rt::Type::Kind::Array; item = &item->parts[0]) ++dimensions;
  if (holdsArray(*item) || dimensions > kMaxNpyDimensions) {
    refuse("a .npy file cannot hold `{}`: write .json instead", toString(type));
  }
}

void writeNpy(std::FILE* file, const rt::Type& type, const rt::HostValue& value) {
  Layout root(type);
  const Layout* item = &root;
  std::vector<int64_t> shape;
  int64_t begin = 0;
  int64_t count = 1;
  // A `str` on its own is written as its bytes.
  for (; item->isArray() && (!item->isText() || item == &root); item = &item->parts[0]) {
    shape.push_back(commonLength(*item, value, begin, begin + count, ".npy"));
    begin = count > 0 ? item->bounds(value, begin).first : 0;
    count *= shape.back();
  }
  Items items(*item, value, begin, begin + count);
  writeHeader(file, items.describe(), shape);
  items.write(file);
}

}  // namespace pipec::data
