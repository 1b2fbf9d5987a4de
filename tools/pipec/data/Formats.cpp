#include "tools/pipec/data/Formats.h"

#include "tools/pipec/data/JsonReader.h"
#include "tools/pipec/data/Layout.h"
#include "tools/pipec/data/Npy.h"
#include "tools/pipec/data/Printer.h"
#include "tools/pipec/data/Refusal.h"

namespace pipec::data {
namespace {

rt::HostValue readRaw(const Layout& layout, const FileBytes& file) {
  if (!layout.isArray() || !layout.parts[0].isScalar()) {
    refuse("a .bin file holds an array of scalars, not `{}`", toString(layout.type));
  }
  int64_t size = std::ssize(file.bytes);
  int64_t itemBytes = bytesOf(layout.parts[0].type.scalar);
  if (size % itemBytes != 0) refuse("{} bytes are not a whole number of {}-byte items", size, itemBytes);
  return {static_cast<Word>(size / itemBytes), file.column(0, size / itemBytes, itemBytes)};
}

rt::HostValue decode(const Layout& layout, const std::string& extension, const FileBytes& file) {
  if (extension == ".json") return readJson(layout.type, file.bytes);
  if (extension == ".npy") return readNpy(layout.type, file);
  if (extension == ".bin" || layout.isBytes()) return readRaw(layout, file);
  refuse("`{}` can be read only from a .npy, .json or .bin file", toString(layout.type));
}

}  // namespace

rt::HostValue readValue(const rt::Type& type, const std::string& argument) {
  Layout layout(type);
  // The shell takes the quotes off `x="inf"`.
  if (layout.isScalar() && (argument == "nan" || argument == "inf" || argument == "-inf")) {
    return readJson(type, quote(argument));
  }
  std::error_code error;
  bool absent = !std::filesystem::exists(argument, error) && error != std::errc::permission_denied;
  if (isJson(argument) || (absent && argument.find_first_of("[{\"") == 0)) return readJson(type, argument);
  if (absent) {
    refuse("`{}` is neither JSON nor a file that exists{}", argument,
           type.kind == rt::Type::Kind::Text ? "; text needs double quotes, kept from the shell" : "");
  }
  FileBytes file = readFile(argument);
  return withContext(argument, [&] { return decode(layout, extensionOf(argument), file); });
}

void checkWritable(const rt::Type& type, const std::string& path) {
  std::string extension = extensionOf(path);
  if (extension == ".npy") return checkFitsNpy(type);
  if (extension != ".json") refuse("cannot write {}: the name must end in .npy or .json", path);
}

void writeValue(FileBatch& batch, const std::string& path, const rt::Type& type, const rt::HostValue& value) {
  batch.add(path, [&](std::FILE* file) {
    if (extensionOf(path) == ".npy") return writeNpy(file, type, value);
    print(file, type, value, Notation::Json);
    std::fputc('\n', file);
  });
}

}  // namespace pipec::data
