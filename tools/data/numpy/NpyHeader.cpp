#include "tools/data/numpy/NpyHeader.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <set>

#include "tools/data/files/Refusal.h"
#include "tools/data/numpy/PythonLiteral.h"
#include "tools/data/values/Names.h"

namespace pipec::data {
namespace {

constexpr int kMaxNesting = 64;
// More than any file holds, and far enough from overflow that two sizes can be added.
constexpr int64_t kMaxBytes = int64_t{1} << 56;

/// Counts an empty dimension as one, so that every stride within the array is known to fit too.
int64_t boundedProduct(int64_t bytes, const std::vector<int64_t>& shape) {
  int64_t bound = std::max<int64_t>(bytes, 1);
  for (int64_t extent : shape) {
    if (extent > kMaxBytes / bound) refuseDamagedHeader();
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

/// NumPy writes a kind and a size, as in `f4`, but reads whatever `numpy.dtype` takes.
std::string_view usualCode(std::string_view code) {
  constexpr std::string_view kSpellings[][3] = {
      {"b1", "?", "bool"},    {"i1", "b", "int8"},    {"i2", "h", "int16"},     {"i4", "i", "int32"},
      {"i8", "q", "int64"},   {"i8", "l", "int"},     {"u1", "B", "uint8"},     {"u2", "H", "uint16"},
      {"u4", "I", "uint32"},  {"u8", "Q", "uint64"},  {"u8", "L", "uint"},      {"f2", "e", "float16"},
      {"f4", "f", "float32"}, {"f8", "d", "float64"}, {"f8", "double", "float"}};
  for (const auto& spellings : kSpellings) {
    if (std::ranges::count(spellings, code) > 0) return spellings[0];
  }
  return code;
}

class HeaderParser {
 public:
  explicit HeaderParser(PythonLiteral text) : text_(text) {}

  NpyArray parse() {
    NpyArray array;
    std::vector<std::string> keys;
    text_.forEach("{", "}", [&] {
      const std::string& key = keys.emplace_back(text_.string());
      text_.expect(":");
      if (key == "descr") parseItems(array, 0);
      if (key == "shape") array.shape = shape();
      if (key == "fortran_order" && !(array.fortranOrder = text_.accept("True"))) text_.expect("False");
    });
    // Anything more would mean that the header's length is wrong, and with it the place of every item.
    text_.expectEnd();
    std::ranges::sort(keys);
    if (keys != std::vector<std::string>{"descr", "fortran_order", "shape"}) refuseDamagedHeader();
    return array;
  }

 private:
  void parseItems(NpyArray& array, int depth) {
    if (!text_.startsWith("[")) return parseCode(array);
    std::set<std::string> names;
    text_.forEach("[", "]", [&] {
      NpyArray field = parseField(depth + 1);
      field.offset = array.itemBytes;
      array.itemBytes += boundedProduct(field.itemBytes, field.shape);
      if (array.itemBytes > kMaxBytes) refuseDamagedHeader();
      const bool isPadding = field.name.empty() && field.kind() == 'V' && field.fields.empty();
      if (isPadding) return;
      if (!names.insert(field.name).second) refuse("the array has two fields called {}", cite(field.name));
      array.fields.push_back(std::move(field));
    });
  }

  NpyArray parseField(int depth) {
    NpyArray field;
    text_.expect("(");
    // A field with a title is named by the pair of both.
    if (text_.startsWith("(")) {
      text_.forEach("(", ")", [&] { field.name = text_.string(); });
    } else {
      field.name = text_.string();
    }
    text_.expect(",");
    parseItemsAndShape(field, depth);
    return field;
  }

  /// The rest of a field's tuple. In place of its items may come another such tuple, with the inner dimensions.
  void parseItemsAndShape(NpyArray& field, int depth) {
    if (depth > kMaxNesting) refuseDamagedHeader();
    text_.accept("(") ? parseItemsAndShape(field, depth + 1) : parseItems(field, depth);
    if (text_.accept(",") && !text_.startsWith(")")) {
      const std::vector<int64_t> outer = text_.startsWith("(") ? shape() : std::vector{text_.count()};
      field.shape.insert(field.shape.begin(), outer.begin(), outer.end());
      if (field.shape.size() > kMaxNpyDimensions) refuseDamagedHeader();
      text_.accept(",");
    }
    text_.expect(")");
  }

  void parseCode(NpyArray& array) {
    const std::string spelling = text_.string();
    const size_t orderBytes = spelling.find_first_of("<>|=") == 0 ? 1 : 0;
    const std::string_view code = usualCode(std::string_view(spelling).substr(orderBytes));
    array.code = spelling.substr(0, orderBytes).append(code);
    if (code.starts_with('O')) refuse("the array holds Python objects, which cannot be read");
    if (code.empty() || !isLetter(code[0])) refuseDamagedHeader();
    uint32_t size = 0;
    const auto [end, error] = std::from_chars(code.data() + 1, code.data() + code.size(), size);
    // Only dates and durations have more, which is their unit.
    const bool hasMore = end != code.data() + code.size() && code[0] != 'M' && code[0] != 'm';
    if (error != std::errc() || hasMore) refuse("the .npy header has the unknown type {}", cite(spelling));
    // The size of a Unicode string counts characters.
    array.itemBytes = int64_t{size} * (code.starts_with('U') ? 4 : 1);
    array.scalar = scalarOf(code);
    if (code.starts_with("M8[") && code.ends_with(']')) array.unit = code.substr(3, code.size() - 4);
  }

  std::vector<int64_t> shape() {
    std::vector<int64_t> extents;
    text_.forEach("(", ")", [&] { extents.push_back(text_.count()); });
    if (extents.size() > kMaxNpyDimensions) refuseDamagedHeader();
    return extents;
  }

  PythonLiteral text_;
};

}  // namespace

NpyArray readNpyHeader(std::string_view file) {
  constexpr size_t kLengthAt = kNpyMagic.size() + 2;
  uint32_t length = 0;
  if (!file.starts_with(kNpyMagic)) refuse("it is not a .npy file");
  if (file.size() < kLengthAt + sizeof length) refuseDamagedHeader();
  int version = static_cast<unsigned char>(file[kNpyMagic.size()]);
  int minor = static_cast<unsigned char>(file[kNpyMagic.size() + 1]);
  if (version < 1 || version > 3 || minor != 0) refuse("version {}.{} of the .npy format is unknown", version, minor);
  size_t lengthBytes = version == 1 ? 2 : 4;
  std::memcpy(&length, &file[kLengthAt], lengthBytes);
  size_t start = kLengthAt + lengthBytes;
  if (length > file.size() - start) refuseDamagedHeader();

  const auto encoding = version < 3 ? PythonLiteral::Encoding::Latin1 : PythonLiteral::Encoding::Utf8;
  NpyArray array = HeaderParser({file.substr(start, length), encoding}).parse();
  array.offset = static_cast<int64_t>(start + length);
  int64_t promised = boundedProduct(array.itemBytes, array.shape);
  int64_t present = std::ssize(file) - array.offset;
  if (present < promised) refuse("the file is cut short: it has {} of {} bytes of items", present, promised);
  return array;
}

std::string npyCodeOf(const rt::Type& scalar) {
  if (scalar.isTime()) return scalar.time == Time::Date ? "<M8[D]" : "<M8[ns]";
  const Scalar type = scalar.scalar;
  return fmt::format("{}{}{}", bytesOf(type) == 1 ? '|' : '<', nameOf(type)[0], bytesOf(type));
}

}  // namespace pipec::data
