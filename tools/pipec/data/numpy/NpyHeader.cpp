#include "tools/pipec/data/numpy/NpyHeader.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "tools/pipec/data/Names.h"
#include "tools/pipec/data/Refusal.h"

namespace pipec::data {
namespace {

constexpr int kMaxNesting = 64;
constexpr size_t kMaxDimensions = 64;
// More than any file holds, and far enough from overflow that two sizes can be added.
constexpr int64_t kMaxBytes = int64_t{1} << 56;

[[noreturn]] void damaged() { refuse("the .npy header is damaged"); }

/// Counts an empty dimension as one, so that every stride within the array is known to fit too.
int64_t boundedProduct(int64_t bytes, const std::vector<int64_t>& shape) {
  int64_t bound = std::max<int64_t>(bytes, 1);
  for (int64_t extent : shape) {
    if (extent > kMaxBytes / bound) damaged();
    bound *= std::max<int64_t>(extent, 1);
    bytes *= extent;
  }
  return bytes;
}

std::optional<Scalar> scalarOf(std::string_view code) {
  if (code == "b1") return Scalar::Bool;
  if (code.size() != 2 || code[1] < '1' || code[1] > '8') return std::nullopt;
  return scalarNamed(code[0] + std::to_string(8 * (code[1] - '0')));
}

/// The header is a Python literal, of a fixed form.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  NpyArray parse() {
    NpyArray array;
    std::vector<std::string_view> keys;
    forEach("{", "}", [&] {
      std::string_view key = keys.emplace_back(string());
      expect(":");
      if (key == "descr") parseItems(array, 0);
      if (key == "shape") array.shape = shape();
      if (key == "fortran_order" && !(array.fortranOrder = accept("True"))) expect("False");
    });
    std::ranges::sort(keys);
    if (keys != std::vector<std::string_view>{"descr", "fortran_order", "shape"}) damaged();
    return array;
  }

 private:
  void parseItems(NpyArray& array, int depth) {
    if (depth > kMaxNesting) damaged();
    if (!startsWith("[")) return parseCode(array);
    forEach("[", "]", [&] {
      NpyArray field = parseField(depth);
      field.offset = array.itemBytes;
      array.itemBytes += boundedProduct(field.itemBytes, field.shape);
      if (array.itemBytes > kMaxBytes) damaged();
      if (!field.name.empty()) array.fields.push_back(std::move(field));
    });
  }

  NpyArray parseField(int depth) {
    NpyArray field;
    expect("(");
    // A field with a title is named by the pair of both.
    if (startsWith("(")) {
      forEach("(", ")", [&] { field.name = string(); });
    } else {
      field.name = string();
    }
    expect(",");
    parseItems(field, depth + 1);
    if (accept(",") && startsWith("(")) field.shape = shape();
    expect(")");
    return field;
  }

  void parseCode(NpyArray& array) {
    array.code = string();
    std::string_view code = array.code;
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    if (code.starts_with('O')) refuse("the array holds Python objects, which cannot be read");
    uint32_t size = 0;
    if (code.empty() || !isLetter(code[0])) damaged();
    if (std::from_chars(code.data() + 1, code.data() + code.size(), size).ec != std::errc()) damaged();
    // The size of a Unicode string counts characters.
    array.itemBytes = int64_t{size} * (code.starts_with('U') ? 4 : 1);
    array.scalar = scalarOf(code);
  }

  std::vector<int64_t> shape() {
    std::vector<int64_t> extents;
    forEach("(", ")", [&] {
      int64_t& extent = extents.emplace_back();
      auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc() || extent < 0 || extents.size() > kMaxDimensions) damaged();
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // As Python 2 wrote it.
    });
    return extents;
  }

  std::string_view string() {
    if (!startsWith("'") && !startsWith("\"")) damaged();
    size_t close = 1;
    while (close < rest_.size() && rest_[close] != rest_[0]) close += rest_[close] == '\\' ? 2 : 1;
    if (close >= rest_.size()) damaged();
    std::string_view text = rest_.substr(1, close - 1);
    rest_.remove_prefix(close + 1);
    return text;
  }

  template <typename ParseItem>
  void forEach(std::string_view open, std::string_view close, ParseItem parseItem) {
    expect(open);
    while (!accept(close)) {
      parseItem();
      if (!startsWith(close)) expect(",");
    }
  }

  bool startsWith(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.starts_with(token);
  }

  bool accept(std::string_view token) {
    if (!startsWith(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) damaged();
  }

  std::string_view rest_;
};

}  // namespace

NpyArray readNpyHeader(std::string_view file) {
  constexpr size_t kLengthAt = kNpyMagic.size() + 2;
  uint32_t length = 0;
  if (!file.starts_with(kNpyMagic)) refuse("it is not a .npy file");
  if (file.size() < kLengthAt + sizeof length) damaged();
  int version = static_cast<unsigned char>(file[kNpyMagic.size()]);
  if (version < 1 || version > 3) refuse("version {} of the .npy format is unknown", version);
  size_t lengthBytes = version == 1 ? 2 : 4;
  std::memcpy(&length, &file[kLengthAt], lengthBytes);
  size_t start = kLengthAt + lengthBytes;
  if (length > file.size() - start) damaged();

  NpyArray array = HeaderParser(file.substr(start, length)).parse();
  array.offset = static_cast<int64_t>(start + length);
  int64_t promised = boundedProduct(array.itemBytes, array.shape);
  int64_t present = std::ssize(file) - array.offset;
  if (present < promised) refuse("the file is cut short: it has {} of {} bytes of items", present, promised);
  return array;
}

std::string npyCodeOf(Scalar type) {
  return fmt::format("{}{}{}", bytesOf(type) == 1 ? '|' : '<', nameOf(type)[0], bytesOf(type));
}

}  // namespace pipec::data
