// A data file is refused, or gives a sound value, which no format changes when it is written and read.
//
// An input is a line like `csv [{a: f32}]`, and then the file. With no type on the line, the type is inferred.
#include <algorithm>

#include "runtime/values/Error.h"
#include "tests/fuzz/Target.h"
#include "tools/data/Formats.h"
#include "tools/data/csv/Csv.h"
#include "tools/data/files/Encoding.h"
#include "tools/data/json/JsonReader.h"
#include "tools/data/numpy/Npy.h"
#include "tools/data/numpy/Npz.h"
#include "tools/data/print/Printer.h"
#include "tools/data/values/Layout.h"

namespace pipec::fuzz {
namespace {

using namespace data;

constexpr char kName[] = "x";
/// A few bytes can stand for a great many empty rows, which would only slow the search.
constexpr int64_t kMostItemsWritten = 1000;

struct Codec {
  std::string name;
  rt::HostValue (*read)(const rt::Type& type, const FileBytes& file);
  void (*write)(std::FILE* file, const NamedValue& named);
};

void writeJson(std::FILE* file, const NamedValue& named) { print(file, named.type, named.value, Notation::Json); }

template <char kDelimiter>
Codec tableFormat(const char* name) {
  return {name,
          [](const rt::Type& type, const FileBytes& file) {
            return openCsv(type, kName, toUtf8(file), kDelimiter, {})->whole();
          },
          [](std::FILE* file, const NamedValue& named) { startCsv(file, named, kDelimiter, {})->add(named.value); }};
}

const Codec kFormats[] = {
    {"ndjson",
     [](const rt::Type& type, const FileBytes& file) { return readJson(type, toUtf8(file).bytes, JsonForm::Lines); },
     [](std::FILE* file, const NamedValue& named) { encode(file, "x.ndjson", {&named, 1}, {}); }},
    {"json", [](const rt::Type& type, const FileBytes& file) { return readJson(type, toUtf8(file).bytes); }, writeJson},
    {"npy", readNpy, [](std::FILE* file, const NamedValue& named) { encode(file, "x.npy", {&named, 1}, {}); }},
    {"npz", [](const rt::Type& type, const FileBytes& file) { return readNpz(type, kName, file); },
     [](std::FILE* file, const NamedValue& named) { writeNpz(file, {&named, 1}); }},
    tableFormat<','>("csv"),
    tableFormat<'\t'>("tsv"),
};

/// Requires the columns to fit the lengths and offsets, as kernels assume. Returns how many items there are in all.
int64_t checkColumns(const Layout& layout, const rt::HostValue& value, int64_t count) {
  if ((layout.inArray && layout.isScalar()) || layout.hasOffsets()) {
    require(std::get<rt::HostColumn>(value[layout.leaf]).count == count + layout.isArray(),
            "a column's length is wrong");
  }
  int64_t inner = layout.isArray() ? 0 : count;
  for (int64_t row = 0; layout.isArray() && row < count; ++row) {
    const auto [begin, end] = layout.bounds(value, row);
    require(begin == inner && end >= begin, "the rows do not follow each other");
    inner = end;
  }
  for (const Layout& part : layout.parts) count += checkColumns(part, value, inner);
  return count;
}

host::Bytes written(decltype(Codec::write) write, const NamedValue& named) {
  host::Bytes bytes;
  const auto append = [](void* to, const char* piece, size_t size) -> ssize_t {
    static_cast<host::Bytes*>(to)->append(piece, size);
    return static_cast<ssize_t>(size);
  };
  write(File(fopencookie(&bytes, "w", {.write = append})).get(), named);
  return bytes;
}

/// Empty if the action is refused in the proper way.
template <typename Action>
auto unlessRefused(Action action) -> std::optional<decltype(action())> {
  try {
    return action();
  } catch (const rt::Error& error) {
    require(error.kind() == rt::Error::Kind::Call, error.what());
    return std::nullopt;
  }
}

/// Only JSON must hold every value. NumPy has no `bf16`, for one, and no rows have no width.
void checkRoundTrip(const Codec& format, const NamedValue& named, const std::string& json) {
  const std::optional<rt::HostValue> again = unlessRefused([&] {
    checkWritable("x." + format.name, {&named, 1});
    return format.read(named.type, FileBytes::owning(written(format.write, named)));
  });
  const std::string change = "a " + format.name + " file of " + toString(named.type);
  require(again || format.name != "json", change + " is refused: " + json);
  if (again) requireSame(json, std::string(written(writeJson, {kName, named.type, *again})), change);
}

void test(const Codec& format, std::string_view spelling, const FileBytes& file) {
  const std::optional<rt::Type> declared = rt::parseType(spelling);
  const std::optional<TypedValue> read = unlessRefused([&] {
    return declared ? TypedValue{*declared, format.read(*declared, file)}
                    : decodeInferred(FileName("x." + format.name), file);
  });
  if (!read) return;
  require(read->value.size() == leavesOf(read->type).size(), "the leaves do not match the type");
  if (checkColumns(Layout(read->type), read->value, 1) > kMostItemsWritten) return;
  const NamedValue named{kName, read->type, read->value};
  const std::string json(written(writeJson, named));
  for (const Codec& other : kFormats) checkRoundTrip(other, named, json);
}

}  // namespace
}  // namespace pipec::fuzz

int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  using namespace pipec::fuzz;
  const std::string_view input = textOf(bytes, size);
  const size_t end = input.find('\n');
  const auto* format = std::ranges::find_if(kFormats, [&](const Codec& some) { return input.starts_with(some.name); });
  if (end == std::string_view::npos || format == std::end(kFormats)) return -1;
  // Left free, every search would drift to the format that has the most code.
  if (!fuzzerName().empty() && format->name != fuzzerName()) return -1;
  test(*format, input.substr(0, end).substr(format->name.size()), {input.substr(end + 1)});
  return 0;
}
