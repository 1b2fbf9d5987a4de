#include <filesystem>

#include "runtime/values/Calendar.h"
#include "tools/data/Formats.h"
#include "tools/data/JoinedFiles.h"
#include "tools/data/arrow/Arrow.h"
#include "tools/data/csv/Csv.h"
#include "tools/data/files/Encoding.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/json/JsonLines.h"
#include "tools/data/json/JsonReader.h"
#include "tools/data/json/JsonType.h"
#include "tools/data/numpy/Npy.h"
#include "tools/data/numpy/Npz.h"
#include "tools/data/print/Printer.h"
#include "tools/data/raw/Raw.h"
#include "tools/data/values/Layout.h"
#include "tools/data/values/Names.h"

namespace pipec::data {
namespace {

using enum Format;

/// Where no extension says otherwise, or where the format is one of text, the file may show that it is compressed.
FileBytes unpacked(const FileName& name, const FileBytes& file, size_t memoryBytes) {
  const bool mayShow = name.compression == Compression::None && name.format != Raw && name.format != Bytes;
  return unpack(file, mayShow ? compressionOf(file.bytes) : name.compression, memoryBytes);
}

/// What a file's bytes are opened as.
struct Request {
  const rt::Type& type;
  const std::string& input;
  const FormatOptions& options;
  size_t memoryBytes;
};

std::unique_ptr<ValueReader> openContents(const Request& request, FileName name, const FileBytes& stored) {
  const auto& [type, input, options, memoryBytes] = request;
  const Layout layout(type);
  const bool isLoose = name.format == Unknown || name.format == Foreign ||
                       (!name.isNamed && (name.format == Text || name.format == Tbl));
  if (isLoose && layout.isBytes() && (!layout.isText() || name.compression == Compression::None))
    return openRaw(layout, stored);
  const FileBytes file = unpacked(name, stored, memoryBytes);
  if (name.format == Unknown && !layout.isText()) name.format = formatShownBy(file.bytes);
  const auto text = [&] { return toUtf8(file, request.options.encoding, request.memoryBytes); };
  if (name.format == Json) return readFromMemory(type, readJson(type, text().bytes));
  if (name.format == Npy) return openNpy(type, file);
  if (name.format == Npz) return readFromMemory(type, readNpz(type, input, file));
  if (name.format == Raw || layout.isText() || (name.format == Bytes && layout.isBytes())) return openRaw(layout, file);
  if (name.format == JsonLines) return openJsonLines(type, text());
  if (const auto container = name.container()) return openArrow(*container, type, input, file, memoryBytes);
  if (const auto separator = name.separator()) return openCsv(type, input, text(), *separator, options);
  refuse("`{}` can be read only from a {} file, or one whose format is named, as in csv:{}", toString(type),
         kUsualExtensions, name.path);
}

TypedValue loadJson(std::string_view text, JsonForm form) {
  rt::Type type = inferJsonType(text, form);
  return {type, readJson(type, text, form)};
}

/// Text that cannot be decoded is no table.
bool holdsTable(const FileBytes& file, char separator, const FormatOptions& options) try {
  return resemblesTable(toUtf8(file, options.encoding).bytes, separator, options);
} catch (const rt::Error&) {
  return false;
}

bool isAbsent(const std::string& path) {
  std::error_code error;
  return path != kStandardStream && !std::filesystem::exists(path, error) && error != std::errc::permission_denied;
}

}  // namespace

bool holdsEvenRows(const std::string& argument) {
  const FileName name(argument);
  return name.format == Npy || name.format == Npz || name.separator();
}

std::optional<std::string> fileToReadAhead(const std::string& argument) {
  const FileName name(argument);
  return name.container() || name.path == kStandardStream ? std::nullopt : std::optional(name.path);
}

std::unique_ptr<ValueReader> openValue(const rt::Type& type, const std::string& argument, const std::string& input,
                                       const FormatOptions& options, const FileOpener& open, size_t memoryBytes) {
  Layout layout(type);
  // The shell takes the quotes off `x="inf"` and `day="2024-01-05"`.
  const bool isTime = type.isTime() && parseTime(type.time, argument);
  if (isTime || (layout.isScalar() && isNonFiniteName(argument)))
    return readFromMemory(type, readJson(type, quote(argument)));
  if (isJson(argument)) return readFromMemory(type, readJson(type, argument));
  const FileName name(argument);
  if (std::vector<FileName> files = expand(name); !files.empty()) {
    const auto openPart = [input, options, memoryBytes](const rt::Type& part, const FileName& file) {
      return openContents({part, input, options, memoryBytes}, file, openFile(file.path, memoryBytes));
    };
    return joinFiles(type, std::move(files), openPart);
  }
  if (isAbsent(name.path)) {
    if (argument.find_first_of("[{\"") == 0) return readFromMemory(type, readJson(type, argument));
    refuse("`{}` is neither JSON nor a file that exists{}", argument,
           layout.isText() ? "; text needs double quotes, kept from the shell" : "");
  }
  const FileBytes file = open(name.path);
  const auto decode = [&] { return openContents({type, input, options, memoryBytes}, name, file); };
  return withContext(argument, [&] { return whileUnchanged(file.mapped, decode); });
}

rt::HostValue readValue(const rt::Type& type, const std::string& argument, const FormatOptions& options) {
  const std::unique_ptr<ValueReader> reader = openValue(type, argument, "", options, readFile);
  return withContext(argument, [&] { return reader->whole(); });
}

TypedValue decodeInferred(FileName name, const FileBytes& stored, const FormatOptions& options) {
  const FileBytes file = unpacked(name, stored, SIZE_MAX);
  if (name.format == Unknown) name.format = formatShownBy(file.bytes);
  if (name.format == Foreign)
    refuse("Pipe cannot read this format: save it as CSV or Parquet, or add `as [u8]` for its bytes");
  if (name.format == Json || name.format == JsonLines) {
    return loadJson(toUtf8(file, options.encoding).bytes, name.format == Json ? JsonForm::Value : JsonForm::Lines);
  }
  if (name.format == Npy) return loadNpy(file);
  if (name.format == Npz) return loadNpz(file);
  if (const auto container = name.container()) return loadArrow(*container, file);
  const std::optional<char> separator = name.separator();
  if (separator && (name.format != Text || name.isNamed || holdsTable(file, *separator, options))) {
    return loadCsv(toUtf8(file, options.encoding), *separator, options);
  }
  rt::Type bytes = arrayType(scalarType(Scalar::U8));
  return {bytes, openRaw(Layout(bytes), file)->whole()};
}

TypedValue loadValue(const std::string& argument, const FormatOptions& options) {
  const FileName name(argument);
  if (const std::vector<FileName> files = expand(name); !files.empty()) {
    const auto load = [&](const FileName& file) { return decodeInferred(file, readFile(file.path), options); };
    return loadFiles(files, load, [&](const rt::Type& type, const FileName& file) {
      return openContents({type, "", options, SIZE_MAX}, file, readFile(file.path));
    });
  }
  const FileBytes file = readFile(name.path);
  return withContext(argument, [&] { return decodeInferred(name, file, options); });
}

}  // namespace pipec::data
