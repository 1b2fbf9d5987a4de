// From values to Arrow's arrays, which use the values' own memory where the layouts agree.
#include <algorithm>
#include <list>

#include "tools/data/arrow/Arrow.h"
#include "tools/data/arrow/Field.h"
#include "tools/data/arrow/Library.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/values/Layout.h"
#include "tools/data/values/Names.h"

namespace pipec::data {
namespace arrow {
namespace {

template <typename Structure>
void markReleased(Structure* structure) {
  structure->release = nullptr;
}

/// Owns all that its two structures point to.
class Exported {
 public:
  /// Of `count` of a value's `part`. With no value, only the schema is of use.
  Exported(std::string name, const Layout& part, const rt::HostValue* value, int64_t count) : name_(std::move(name)) {
    if (part.isScalar()) {
      format_ = formatOf(part.type.scalar == Scalar::BF16 ? Scalar::F32 : part.type.scalar, part.type.time);
      if (value) addBuffer(scalarsOf(part, *value, count));
    } else if (part.isArray()) {
      format_ = part.isText() ? "U" : "+L";
      const int64_t items = value && count > 0 ? part.bounds(*value, count - 1).second : 0;
      if (value) addBuffer(offsetsOf(part, *value, count));
      if (!part.isText()) children_.emplace_back("item", part.parts[0], value, items);
      if (part.isText() && value) addBuffer(scalarsOf(part.parts[0], *value, items));
    } else {
      for (const Layout& field : part.parts) {
        const size_t index = children_.size();
        children_.emplace_back(part.isRecord() ? part.type.names[index] : fieldNameOf("", index), field, value, count);
      }
    }
    link(count);
  }

  /// A table of one column.
  Exported(std::list<Exported> column, int64_t count) : children_(std::move(column)) { link(count); }
  Exported(const Exported&) = delete;

  ArrowSchema schema{};
  ArrowArray array{};

 private:
  static rt::HostColumn scalarsOf(const Layout& part, const rt::HostValue& value, int64_t count) {
    const Scalar type = part.type.scalar;
    if (type == Scalar::Bool) {
      host::Buffer<uint8_t> bits(count / 8 + 1);
      for (int64_t i = 0; i < count; ++i) bits[i / 8] |= part.word(value, i) << i % 8;
      return columnOf(std::move(bits));
    }
    if (type == Scalar::BF16) {
      host::Buffer<float> floats(count);
      for (int64_t i = 0; i < count; ++i) floats[i] = static_cast<float>(decodeFloat(type, part.word(value, i)));
      return columnOf(std::move(floats));
    }
    if (!part.inArray) return columnOf(host::Buffer<Word>{part.word(value, 0)});
    const auto& column = std::get<rt::HostColumn>(value[part.leaf]);
    const bool isAligned = reinterpret_cast<uintptr_t>(column.data) % bytesOf(type) == 0;
    return column.stride == bytesOf(type) && isAligned ? column : pack(column, bytesOf(type));
  }

  static rt::HostColumn offsetsOf(const Layout& part, const rt::HostValue& value, int64_t count) {
    host::Buffer<int64_t> offsets(count + 1);
    for (int64_t i = 0; i < count; ++i) std::tie(offsets[i], offsets[i + 1]) = part.bounds(value, i);
    return columnOf(std::move(offsets));
  }

  void addBuffer(const rt::HostColumn& column) {
    buffers_.push_back(column.data);
    owners_.push_back(column.owner);
  }

  void link(int64_t count) {
    for (Exported& child : children_) {
      schemas_.push_back(&child.schema);
      arrays_.push_back(&child.array);
    }
    schema = {.format = format_.c_str(),
              .name = name_.c_str(),
              .flags = ARROW_FLAG_NULLABLE,
              .n_children = std::ssize(schemas_),
              .children = schemas_.data(),
              .release = markReleased};
    array = {.length = count,
             .n_buffers = std::ssize(buffers_),
             .n_children = std::ssize(arrays_),
             .buffers = buffers_.data(),
             .children = arrays_.data(),
             .release = markReleased};
  }

  std::string name_;
  std::string format_ = "+s";
  std::vector<const void*> buffers_{nullptr};  ///< The first would mark nulls.
  std::vector<rt::Owner> owners_;
  std::list<Exported> children_;
  std::vector<ArrowSchema*> schemas_;
  std::vector<ArrowArray*> arrays_;
};

class Writer final : public ChunkWriter {
 public:
  Writer(Container container, std::FILE* file, const NamedValue& named)
      : name_(fieldNameOf(named.name, 0)), root_(named.type) {
    Exported schema = tableOf(nullptr);
    bridge::Sink* sink = nullptr;
    check(library().create(container, schema.schema, file, sink));
    sink_.reset(sink);
  }

  void add(const rt::HostValue& chunk) override {
    Exported batch = tableOf(&chunk);
    check(sink_->write(batch.array));
  }

  void finish() override { check(sink_->finish()); }

 private:
  /// A value that is not an array is one row.
  Exported tableOf(const rt::HostValue* value) const {
    const bool isArray = root_.type.kind == rt::Type::Kind::Array;
    const Layout& row = isArray ? root_.parts[0] : root_;
    const int64_t rows = isArray && value ? lengthOf(*value) : 1;
    if (!row.isScalar() && !row.isArray()) return {"", row, value, rows};
    std::list<Exported> column;
    column.emplace_back(name_, row, value, rows);
    return {std::move(column), rows};
  }

  static void check(bridge::Failure failure) {
    if (failure) refuse("Arrow's library cannot write it: {}", failure);
  }

  std::string name_;
  Layout root_;
  std::unique_ptr<bridge::Sink> sink_;
};

bool holdsEmptyTuple(const rt::Type& type) {
  return (type.kind == rt::Type::Kind::Tuple && type.parts.empty()) || std::ranges::any_of(type.parts, holdsEmptyTuple);
}

}  // namespace
}  // namespace arrow

void checkFitsArrow(const rt::Type& type) {
  if (arrow::holdsEmptyTuple(type)) refuse("a column cannot hold `()`");
  arrow::library();
}

std::unique_ptr<ChunkWriter> startArrow(Container container, std::FILE* file, const NamedValue& named) {
  return std::make_unique<arrow::Writer>(container, file, named);
}

}  // namespace pipec::data
