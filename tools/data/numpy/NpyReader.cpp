#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/machine/Transfers.h"
#include "runtime/values/Calendar.h"
#include "tools/data/files/Encoding.h"
#include "tools/data/files/Progress.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/numpy/Npy.h"
#include "tools/data/numpy/NpyHeader.h"
#include "tools/data/values/Layout.h"
#include "tools/data/values/Missing.h"
#include "tools/data/values/Names.h"

namespace pipec::data {
namespace {

// Empty rows and strings take no room in a file, so a header can claim any number of them, and each needs an offset.
// These allow for every array whose items do take room.
constexpr int64_t kPartsPerByte = 4 * kMaxNpyDimensions;
constexpr int64_t kSpareParts = 1 << 22;

using rt::Axis;

/// The part of the file that one part of the type is read from.
struct View {
  const NpyArray* array;
  int64_t offset;
  std::vector<Axis> taken;  ///< By the arrays around this part, outermost first.
  std::vector<Axis> left;

  int64_t count() const {
    int64_t items = 1;
    for (Axis axis : taken) items *= axis.extent;
    return items;
  }

  View enter(const NpyArray& field) const {
    View inner{&field, offset + field.offset, taken, left};
    std::vector<Axis> axes(field.shape.size());
    int64_t stride = field.itemBytes;
    for (size_t step = 0; step < axes.size(); ++step) {
      size_t i = field.fortranOrder ? step : axes.size() - 1 - step;
      axes[i] = {field.shape[i], stride};
      stride *= field.shape[i];
    }
    inner.left.insert(inner.left.end(), axes.begin(), axes.end());
    return inner;
  }

  /// Calls `visit` with the offset of each item, in order.
  template <typename Visitor>
  void forEachItem(Visitor visit) const {
    std::vector<int64_t> position(taken.size());
    int64_t items = count();
    int64_t at = offset;
    Progress progress("converting", items);
    for (int64_t i = 0; i < items; ++i) {
      progress.reach(i);
      visit(at);
      for (size_t axis = taken.size(); axis-- > 0;) {
        at += taken[axis].stride;
        if (++position[axis] < taken[axis].extent) break;
        at -= std::exchange(position[axis], 0) * taken[axis].stride;
      }
    }
  }

  Axis popAxis() {
    Axis axis = left.front();
    left.erase(left.begin());
    return axis;
  }
};

/// How many binary digits of a whole number the type keeps.
int digitsOf(Scalar type) {
  switch (type) {
    case Scalar::Bool: return 1;
    case Scalar::BF16: return 8;
    case Scalar::F16: return 11;
    case Scalar::F32: return 24;
    case Scalar::F64: return 53;
    default: return 8 * bytesOf(type) - isSigned(type);
  }
}

bool keepsEveryValue(Scalar from, Scalar to) {
  if ((isFloat(from) && !isFloat(to)) || (isSigned(from) && isUnsigned(to))) return false;
  return digitsOf(from) <= digitsOf(to);
}

Word widen(Scalar from, Scalar to, Word word) {
  if (from == to || !isFloat(to)) return word;
  return encodeFloat(to, isFloat(from) ? decodeFloat(from, word) : static_cast<double>(static_cast<int64_t>(word)));
}

/// Those of `datetime64`, but for years and months, with their nanoseconds.
constexpr std::pair<std::string_view, int64_t> kTimeUnits[] = {{"W", 7 * kNanosecondsPerDay},
                                                               {"D", kNanosecondsPerDay},
                                                               {"h", 3600 * kNanosecondsPerSecond},
                                                               {"m", 60 * kNanosecondsPerSecond},
                                                               {"s", kNanosecondsPerSecond},
                                                               {"ms", 1'000'000},
                                                               {"us", 1000},
                                                               {"ns", 1}};

std::optional<Word> timeFromTicks(Time time, int64_t ticks, std::string_view unit) {
  for (const auto& [name, nanoseconds] : kTimeUnits) {
    if (name == unit) return timeOf(time, ticks, nanoseconds);
  }
  if (unit != "Y" && unit != "M") refuse("it holds times in units of {}; convert them with `astype`", cite(unit));
  // So many years or months are beyond any date, and cannot overflow.
  const int64_t months = std::clamp<int64_t>(ticks, INT32_MIN, INT32_MAX) * (unit == "Y" ? 12 : 1);
  const int64_t month = (months % 12 + 12) % 12;
  return timeOf(time, 1970 + (months - month) / 12, static_cast<int>(month) + 1, 1, "");
}

/// `field` names it, if it is a record's.
Word loadTime(const rt::Type& type, const NpyArray& field, int64_t ticks) {
  if (ticks == INT64_MIN) {
    if (!type.filler)
      refuse("expected `{}`, found NaT; {}", toString(type),
             howToAllowMissing(field.name.empty() ? "" : fieldNameOf(field.name, 0), type));
    return type.filler->word;
  }
  const std::optional<Word> word = timeFromTicks(type.time, ticks, field.unit);
  if (!word) refuse("it holds {} {} since 1970, which is no `{}`", ticks, cite(field.unit), toString(type));
  return *word;
}

/// The one stride that steps through all the axes in order, if there is one.
std::optional<int64_t> commonStride(const std::vector<Axis>& axes) {
  for (size_t i = 1; i < axes.size(); ++i) {
    if (axes[i - 1].stride != axes[i].extent * axes[i].stride) return std::nullopt;
  }
  return axes.back().stride;
}

/// NumPy pads each string with zeros to the size of an item.
std::string loadText(const NpyArray& array, std::string_view item) {
  std::string text(array.kind() == 'S' ? item : "");
  for (size_t at = 0; array.kind() == 'U' && at < item.size(); at += sizeof(char32_t)) {
    char32_t character = 0;
    std::memcpy(&character, &item[at], sizeof character);
    if (array.isBigEndian()) character = __builtin_bswap32(character);
    if (!appendCharacter(text, character)) refuse("the array holds text that is not valid Unicode");
  }
  text.erase(text.find_last_not_of('\0') + 1);
  return text;
}

std::optional<rt::Type> typeOf(const NpyArray& array) {
  std::vector<std::string> names;
  std::vector<rt::Type> fields;
  for (const NpyArray& field : array.fields) {
    if (std::optional<rt::Type> type = typeOf(field)) {
      names.push_back(field.name);
      fields.push_back(*type);
    }
  }
  if (!array.scalar && array.unit.empty() && !array.holdsText() && fields.empty()) return std::nullopt;
  const bool countsDays = array.unit.find_first_of("YMWD") == 0;
  rt::Type type = array.scalar          ? scalarType(*array.scalar)
                  : !array.unit.empty() ? rt::Type::of(countsDays ? Time::Date : Time::Timestamp)
                  : array.holdsText()   ? textType()
                                        : recordType(fieldNamesOf(names), fields);
  for (size_t i = 0; i < array.shape.size(); ++i) {
    type = arrayType(std::move(type));
    type.length = rt::kImpliedLength;
  }
  return type;
}

class NpyReader {
 public:
  NpyReader(const rt::Type& type, const FileBytes& file, const NpyArray& array)
      : root_(type), file_(file), array_(array), partsLeft_(kSpareParts + kPartsPerByte * std::ssize(file.bytes)) {}

  rt::HostValue run(const View& view) && {
    read(root_, view);
    return std::move(value_);
  }

 private:
  void read(const Layout& layout, const View& view) {
    if (layout.isScalar()) return readScalar(layout, view);
    if (layout.isText() && view.left.empty() && view.array->holdsText()) return readText(layout, view);
    if (layout.isArray()) return readArray(layout, view);
    if (layout.isRecord()) return readRecord(layout, view);
    readTuple(layout, view);
  }

  void readArray(const Layout& layout, View view) {
    if (view.left.empty()) wrongShape();
    Axis axis = view.popAxis();
    countParts(view, axis.extent);
    value_.push_back(evenRows(layout, view.count(), axis.extent));
    view.taken.push_back(axis);
    read(layout.parts[0], view);
  }

  void readRecord(const Layout& layout, const View& view) {
    if (!view.left.empty() && view.array->fields.empty()) return readTuple(layout, view);
    if (!view.left.empty()) wrongShape();
    const std::vector<NpyArray>& fields = view.array->fields;
    std::vector<std::string> names;
    for (const NpyArray& field : fields) names.push_back(field.name);
    for (size_t i = 0; i < layout.parts.size(); ++i) {
      const std::string& name = layout.type.names[i];
      std::vector<size_t> found = findName(names, name);
      if (found.empty()) refuse("the array has no field `{}`", name);
      if (found.size() > 1) refuse("`{}` could be {} or {}", name, cite(names[found[0]]), cite(names[found[1]]));
      read(layout.parts[i], view.enter(fields[found[0]]));
    }
  }

  void readText(const Layout& layout, const View& view) {
    countParts(view, 1);
    host::Bytes text;
    host::Buffer<int64_t> offsets{0};
    offsets.reserve(view.count() + 1);
    view.forEachItem([&](int64_t offset) {
      text += loadText(*view.array, file_.bytes.substr(offset, view.array->itemBytes));
      offsets.push_back(std::ssize(text));
    });
    if (layout.inArray) {
      value_.emplace_back(columnOf(std::move(offsets)));
    } else {
      value_.emplace_back(Word{text.size()});
    }
    int64_t size = std::ssize(text);
    value_.emplace_back(FileBytes::owning(std::move(text)).column(0, size, 1));
  }

  void readTuple(const Layout& layout, View view) {
    const std::vector<NpyArray>& fields = view.array->fields;
    if (view.left.empty()) {
      if (fields.size() != layout.parts.size()) wrongShape();
      for (size_t i = 0; i < fields.size(); ++i) read(layout.parts[i], view.enter(fields[i]));
      return;
    }
    Axis axis = view.popAxis();
    if (axis.extent != std::ssize(layout.parts)) wrongShape();
    for (const Layout& part : layout.parts) {
      read(part, view);
      view.offset += axis.stride;
    }
  }

  void readScalar(const Layout& layout, const View& view) {
    if (!view.left.empty()) wrongShape();
    const NpyArray& array = *view.array;
    const rt::Type& to = layout.type;
    if (!array.scalar && (array.unit.empty() || !to.isTime())) {
      refuse("expected `{}`, found {} items", toString(to), array.code.empty() ? "structured" : cite(array.code));
    }
    if (array.scalar && !keepsEveryValue(*array.scalar, to.scalar)) {
      refuse("it holds `{}`, whose values do not all fit `{}`", nameOf(*array.scalar), toString(to));
    }
    if (layout.inArray) {
      value_.emplace_back(column(view, to));
    } else {
      value_.emplace_back(load(array, view.offset, to));
    }
  }

  rt::HostColumn column(const View& view, const rt::Type& to) const {
    if (view.count() == 0) return {};
    std::optional<int64_t> stride = commonStride(view.taken);
    int itemBytes = bytesOf(to.scalar);
    if (view.array->scalar == to.scalar && !view.array->isBigEndian()) {
      return stride ? file_.column(view.offset, view.count(), *stride)
                    : packArray(reinterpret_cast<rt::Address>(&file_.bytes[view.offset]), view.taken, itemBytes);
    }
    host::Buffer<std::byte> items(view.count() * itemBytes);
    std::byte* out = items.data();
    view.forEachItem([&](int64_t offset) {
      Word word = load(*view.array, offset, to);
      std::memcpy(std::exchange(out, out + itemBytes), &word, itemBytes);
    });
    return columnOf(std::move(items), itemBytes);
  }

  Word load(const NpyArray& array, int64_t offset, const rt::Type& to) const {
    Word bits = 0;
    std::memcpy(&bits, &file_.bytes[offset], array.itemBytes);
    if (array.isBigEndian()) bits = __builtin_bswap64(bits) >> (64 - 8 * array.itemBytes);
    if (!array.scalar) return loadTime(to, array, static_cast<int64_t>(bits));
    const Scalar from = *array.scalar;
    return widen(from, to.scalar, from == Scalar::Bool ? Word{bits != 0} : wrapTo(from, bits));
  }

  /// Of `each` parts in every item of the view.
  void countParts(const View& view, int64_t each) {
    const int64_t items = view.count();
    each = std::max<int64_t>(each, 1);
    if (items > partsLeft_ / each) refuse("it claims far more rows or strings than it has bytes");
    partsLeft_ -= items * each;
  }

  [[noreturn]] void wrongShape() const {
    refuse("an array of shape ({}) does not fit `{}`", fmt::join(array_.shape, ", "), toString(root_.type));
  }

  Layout root_;
  const FileBytes& file_;
  const NpyArray& array_;
  int64_t partsLeft_;
  rt::HostValue value_;
};

}  // namespace

rt::HostValue readNpy(const rt::Type& type, const FileBytes& file) {
  const NpyArray array = readNpyHeader(file.bytes);
  return NpyReader(type, file, array).run(View{}.enter(array));
}

std::unique_ptr<ValueReader> openNpy(const rt::Type& type, const FileBytes& file) {
  NpyArray array = readNpyHeader(file.bytes);
  const bool hasItems = !array.shape.empty() && array.itemBytes > 0 && std::ranges::count(array.shape, 0) == 0;
  if (!hasItems || !Layout(type).isArray()) return readFromMemory(type, readNpy(type, file));
  return readBySlices(file, array.shape[0], [&type, file, array](int64_t begin, int64_t end) {
    View view = View{}.enter(array);
    view.offset += begin * view.left[0].stride;
    view.left[0].extent = end - begin;
    return NpyReader(type, file, array).run(view);
  });
}

TypedValue loadNpy(const FileBytes& file) {
  NpyArray array = readNpyHeader(file.bytes);
  std::optional<rt::Type> type = typeOf(array);
  if (!type) refuse("Pipe has no type for {} items", array.code.empty() ? "its" : cite(array.code));
  return {*type, readNpy(*type, file)};
}

}  // namespace pipec::data
