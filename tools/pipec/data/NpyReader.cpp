#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "tools/pipec/data/Layout.h"
#include "tools/pipec/data/Npy.h"
#include "tools/pipec/data/NpyHeader.h"
#include "tools/pipec/data/Refusal.h"

namespace pipec::data {
namespace {

struct Axis {
  int64_t extent;
  int64_t stride;
};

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

/// The one stride that steps through all the axes in order, if there is one.
std::optional<int64_t> commonStride(const std::vector<Axis>& axes) {
  for (size_t i = 1; i < axes.size(); ++i) {
    if (axes[i - 1].stride != axes[i].extent * axes[i].stride) return std::nullopt;
  }
  return axes.back().stride;
}

class NpyReader {
 public:
  NpyReader(const rt::Type& type, const FileBytes& file)
      : root_(type), file_(file), array_(readNpyHeader(file.bytes)) {}

  rt::HostValue run() && {
    read(root_, View{}.enter(array_));
    return std::move(value_);
  }

 private:
  void read(const Layout& layout, const View& view) {
    if (layout.isScalar()) return readScalar(layout, view);
    if (layout.isArray()) return readArray(layout, view);
    if (layout.isRecord()) return readRecord(layout, view);
    readTuple(layout, view);
  }

  void readArray(const Layout& layout, View view) {
    if (view.left.empty()) wrongShape();
    Axis axis = view.popAxis();
    if (layout.inArray) {
      std::vector<int64_t> offsets(view.count() + 1);
      for (int64_t i = 0; i < std::ssize(offsets); ++i) offsets[i] = i * axis.extent;
      value_.emplace_back(columnOf(std::move(offsets)));
    } else {
      value_.emplace_back(static_cast<Word>(axis.extent));
    }
    view.taken.push_back(axis);
    read(layout.parts[0], view);
  }

  void readRecord(const Layout& layout, const View& view) {
    if (!view.left.empty()) wrongShape();
    const std::vector<NpyArray>& fields = view.array->fields;
    for (size_t i = 0; i < layout.parts.size(); ++i) {
      auto field = std::ranges::find(fields, layout.type.names[i], &NpyArray::name);
      if (field == fields.end()) refuse("the array has no field `{}`", layout.type.names[i]);
      read(layout.parts[i], view.enter(*field));
    }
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
    Scalar to = layout.type.scalar;
    if (!array.scalar) {
      refuse("expected `{}`, found {} items", nameOf(to), array.code.empty() ? "structured" : '`' + array.code + '`');
    }
    if (!keepsEveryValue(*array.scalar, to)) {
      refuse("it holds `{}`, whose values do not all fit `{}`", nameOf(*array.scalar), nameOf(to));
    }
    if (layout.inArray) {
      value_.emplace_back(column(view, to));
    } else {
      value_.emplace_back(load(array, view.offset, to));
    }
  }

  rt::HostColumn column(const View& view, Scalar to) const {
    if (view.count() == 0) return {};
    std::optional<int64_t> stride = commonStride(view.taken);
    if (stride && view.array->scalar == to && !view.array->code.starts_with('>')) {
      return file_.column(view.offset, view.count(), *stride);
    }
    std::vector<std::byte> items(view.count() * bytesOf(to));
    convert(*view.array, view.offset, view.taken, to, items.data());
    return columnOf(std::move(items), bytesOf(to));
  }

  /// Returns the end of what it wrote.
  std::byte* convert(const NpyArray& array, int64_t offset, std::span<const Axis> axes, Scalar to,
                     std::byte* out) const {
    if (axes.empty()) {
      Word word = load(array, offset, to);
      std::memcpy(out, &word, bytesOf(to));
      return out + bytesOf(to);
    }
    for (int64_t i = 0; i < axes[0].extent; ++i)
      out = convert(array, offset + i * axes[0].stride, axes.subspan(1), to, out);
    return out;
  }

  Word load(const NpyArray& array, int64_t offset, Scalar to) const {
    Scalar from = *array.scalar;
    Word bits = 0;
    std::memcpy(&bits, &file_.bytes[offset], array.itemBytes);
    if (array.code.starts_with('>')) bits = __builtin_bswap64(bits) >> (64 - 8 * array.itemBytes);
    return widen(from, to, from == Scalar::Bool ? Word{bits != 0} : wrapTo(from, bits));
  }

  [[noreturn]] void wrongShape() const {
    refuse("an array of shape ({}) does not fit `{}`", fmt::join(array_.shape, ", "), toString(root_.type));
  }

  Layout root_;
  const FileBytes& file_;
  NpyArray array_;
  rt::HostValue value_;
};

}  // namespace

rt::HostValue readNpy(const rt::Type& type, const FileBytes& file) { return NpyReader(type, file).run(); }

}  // namespace pipec::data
