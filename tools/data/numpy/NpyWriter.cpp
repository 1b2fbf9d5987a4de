#include <fmt/format.h>

#include <algorithm>

#include "tools/data/files/Encoding.h"
#include "tools/data/files/Progress.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/numpy/Npy.h"
#include "tools/data/numpy/NpyHeader.h"
#include "tools/data/raw/Raw.h"
#include "tools/data/values/Layout.h"

namespace pipec::data {
namespace {

constexpr size_t kHeaderAlignment = 64;
/// With ten bytes before it and a newline after, the longest header whose padded length fits 16 bits.
constexpr size_t kMostOfVersion1 = (1 << 16) - 11;
/// A header has room for any length, as NumPy's do, so that its own size is known before the length is.
constexpr size_t kLengthDigits = 21;

Scalar storedAs(const rt::Type& type) {
  if (type.isTime()) return Scalar::I64;
  return type.scalar == Scalar::BF16 ? Scalar::F32 : type.scalar;
}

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

bool holdsText(const rt::Type& type) {
  return type.kind == rt::Type::Kind::Text || std::ranges::any_of(type.parts, holdsText);
}

/// Every chunk is measured before the header is final, and those with text before any is written.
class Encoder {
 public:
  explicit Encoder(const rt::Type& type) : root_(type), textWidths_(root_.endLeaf, 1) {
    // A `str` on its own is written as its bytes.
    for (; item_->isArray() && (!item_->isText() || item_ == &root_); item_ = &item_->parts[0]) {
      if (item_ != &root_) rows_.emplace_back();
    }
  }
  Encoder(const Encoder&) = delete;

  bool hasText() const { return holdsText(item_->type); }
  int64_t length() const { return length_; }

  void measure(const rt::HostValue& chunk) {
    if (root_.isArray()) length_ += root_.bounds(chunk, 0).second;
    const Layout* row = &root_;
    for (CommonLength& common : rows_) {
      row = &row->parts[0];
      const auto [begin, end] = positionsOf(*row, chunk);
      common.add(*row, chunk, begin, end, ".npy");
    }
    measureText(*item_, chunk);
  }

  std::string describeItem() const { return describe(*item_); }

  std::vector<int64_t> shape() const {
    std::vector<int64_t> extents(root_.isArray() ? 1 : 0, length_);
    for (const CommonLength& common : rows_) extents.push_back(common.get());
    return extents;
  }

  void writeItems(std::FILE* file, const rt::HostValue& chunk) const {
    const auto [begin, end] = positionsOf(*item_, chunk);
    if (item_->isScalar() && item_->inArray && storedAs(item_->type) == item_->type.scalar) {
      return writeRaw(file, *item_, chunk, begin, end);
    }
    Progress progress("writing", end - begin);
    std::string bytes;
    for (int64_t i = begin; i < end; ++i) {
      progress.reach(i - begin);
      bytes.clear();
      append(bytes, *item_, chunk, i);
      std::fwrite(bytes.data(), 1, bytes.size(), file);
    }
  }

 private:
  /// Where the chunk's rows of one dimension, or its items, lie in their columns.
  std::pair<int64_t, int64_t> positionsOf(const Layout& part, const rt::HostValue& chunk) const {
    std::pair<int64_t, int64_t> range{0, 1};
    for (const Layout* array = &root_; array != &part && range.first < range.second; array = &array->parts[0]) {
      range = {array->bounds(chunk, range.first).first, array->bounds(chunk, range.second - 1).second};
    }
    return range;
  }

  void measureText(const Layout& part, const rt::HostValue& chunk) {
    for (const Layout& inner : part.parts) measureText(inner, chunk);
    const auto [begin, end] = positionsOf(*item_, chunk);
    for (int64_t i = begin; part.isText() && i < end; ++i) {
      textWidths_[part.leaf] = std::max(textWidths_[part.leaf], charactersOf(part.text(chunk, i)).size());
    }
  }

  std::string describe(const Layout& part) const {
    if (part.isScalar()) return fmt::format("'{}'", npyCodeOf({.scalar = storedAs(part.type), .time = part.type.time}));
    if (part.isText()) return fmt::format("'<U{}'", textWidths_[part.leaf]);
    std::vector<std::string> fields;
    for (size_t i = 0; i < part.parts.size(); ++i) {
      std::string name = part.isRecord() ? part.type.names[i] : fmt::format("f{}", i);
      fields.push_back(fmt::format("('{}', {})", name, describe(part.parts[i])));
    }
    return fmt::format("[{}]", fmt::join(fields, ", "));
  }

  void append(std::string& bytes, const Layout& part, const rt::HostValue& value, int64_t index) const {
    if (part.isText()) {
      std::u32string characters = charactersOf(part.text(value, index));
      characters.resize(textWidths_[part.leaf]);
      bytes.append(reinterpret_cast<const char*>(characters.data()), characters.size() * sizeof(char32_t));
    } else if (part.isScalar()) {
      Word word = part.word(value, index);
      if (part.type.scalar == Scalar::BF16) word = encodeFloat(Scalar::F32, decodeFloat(Scalar::BF16, word));
      bytes.append(reinterpret_cast<const char*>(&word), bytesOf(storedAs(part.type)));
    } else {
      for (const Layout& inner : part.parts) append(bytes, inner, value, index);
    }
  }

  Layout root_;
  const Layout* item_ = &root_;
  int64_t length_ = 0;
  std::vector<CommonLength> rows_;  ///< For each dimension after the first.
  std::vector<size_t> textWidths_;  ///< By leaf, in characters.
};

void writeHeader(std::FILE* file, const Encoder& encoder) {
  const std::vector<int64_t> shape = encoder.shape();
  std::string header = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': ({}{}), }}", encoder.describeItem(),
                                   fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  if (!shape.empty()) header.append(kLengthDigits - std::to_string(shape[0]).size(), ' ');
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

class GrowingArray final : public ChunkWriter {
 public:
  GrowingArray(std::FILE* file, const rt::Type& type) : file_(file), encoder_(type) {}

  void add(const rt::HostValue& chunk) override {
    const bool wasEmpty = encoder_.length() == 0;
    encoder_.measure(chunk);
    // The first item settles the other dimensions.
    if (wasEmpty && encoder_.length() > 0) writeHeader(file_, encoder_);
    encoder_.writeItems(file_, chunk);
  }

  void finish() override {
    std::fseek(file_, 0, SEEK_SET);
    writeHeader(file_, encoder_);
  }

 private:
  std::FILE* file_;
  Encoder encoder_;
};

}  // namespace

void checkFitsNpy(const rt::Type& type) {
  const rt::Type* item = &type;
  size_t dimensions = 0;
  for (; item->kind == rt::Type::Kind::Array; item = &item->parts[0]) ++dimensions;
  if (holdsArray(*item) || dimensions > kMaxNpyDimensions) {
    refuse("a .npy file cannot hold `{}`: write .json instead", toString(type));
  }
}

void writeNpy(std::FILE* file, const rt::Type& type, const Chunks& chunks) {
  Encoder encoder(type);
  chunks([&](const rt::HostValue& chunk) { encoder.measure(chunk); });
  writeHeader(file, encoder);
  chunks([&](const rt::HostValue& chunk) { encoder.writeItems(file, chunk); });
}

std::unique_ptr<ChunkWriter> startNpy(std::FILE* file, const rt::Type& type) {
  if (!Layout(type).isArray() || Encoder(type).hasText()) return nullptr;
  return std::make_unique<GrowingArray>(file, type);
}

}  // namespace pipec::data
