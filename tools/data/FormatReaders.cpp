#include <filesystem>

#include "tools/data/Formats.h"
#include "tools/data/csv/Csv.h"
#include "tools/data/files/Encoding.h"
#include "tools/data/files/Refusal.h"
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

std::unique_ptr<ValueReader> openContents(const Layout& layout, const std::string& name, const std::string& extension,
                                          const FileBytes& file, const FormatOptions& options, size_t memoryBytes) {
  const rt::Type& type = layout.type;
  if (extension == ".json") return readFromMemory(type, readJson(type, toUtf8(file).bytes));
  if (extension == ".npy") return openNpy(type, file);
  if (extension == ".npz") return readFromMemory(type, readNpz(type, name, file));
  std::optional<char> delimiter = delimiterOf(extension);
  if (delimiter && !layout.isText()) return openCsv(type, name, toUtf8(file, memoryBytes), *delimiter, options);
  if (extension == ".bin" || layout.isBytes()) return openRaw(layout, file);
  refuse("`{}` can be read only from a .npy, .npz, .csv, .tsv, .json or .bin file", toString(layout.type));
}

TypedValue loadJson(std::string_view text) {
  rt::Type type = inferJsonType(text);
  return {type, readJson(type, text)};
}

}  // namespace

std::string extensionOf(const std::string& path) { return lowerCase(std::filesystem::path(path).extension().string()); }

bool holdsEvenRows(const std::string& argument) {
  const std::string extension = extensionOf(argument);
  return extension == ".npy" || extension == ".npz" || delimiterOf(extension);
}

std::unique_ptr<ValueReader> openValue(const rt::Type& type, const std::string& argument, const std::string& name,
                                       const FormatOptions& options, const FileOpener& open, size_t memoryBytes) {
  Layout layout(type);
  // The shell takes the quotes off `x="inf"`.
  if (layout.isScalar() && isNonFiniteName(argument)) return readFromMemory(type, readJson(type, quote(argument)));
  std::error_code error;
  bool absent = !std::filesystem::exists(argument, error) && error != std::errc::permission_denied;
  if (isJson(argument) || (absent && argument.find_first_of("[{\"") == 0)) {
    return readFromMemory(type, readJson(type, argument));
  }
  if (absent) {
    refuse("`{}` is neither JSON nor a file that exists{}", argument,
           layout.isText() ? "; text needs double quotes, kept from the shell" : "");
  }
  FileBytes file = open(argument);
  const auto decode = [&] { return openContents(layout, name, extensionOf(argument), file, options, memoryBytes); };
  return withContext(argument, [&] { return whileUnchanged(file.mapped, decode); });
}

rt::HostValue readValue(const rt::Type& type, const std::string& argument, const FormatOptions& options) {
  const std::unique_ptr<ValueReader> reader = openValue(type, argument, "", options, readFile);
  return withContext(argument, [&] { return reader->whole(); });
}

TypedValue decodeInferred(const std::string& extension, const FileBytes& file, const FormatOptions& options) {
  if (extension == ".json") return loadJson(toUtf8(file).bytes);
  if (extension == ".npy") return loadNpy(file);
  if (extension == ".npz") return loadNpz(file);
  if (std::optional<char> delimiter = delimiterOf(extension)) return loadCsv(toUtf8(file).bytes, *delimiter, options);
  rt::Type bytes = arrayType(scalarType(Scalar::U8));
  return {bytes, openRaw(Layout(bytes), file)->whole()};
}

}  // namespace pipec::data
