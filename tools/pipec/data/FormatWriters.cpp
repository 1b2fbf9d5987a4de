#include "tools/pipec/data/Formats.h"
#include "tools/pipec/data/Layout.h"
#include "tools/pipec/data/Printer.h"
#include "tools/pipec/data/Raw.h"
#include "tools/pipec/data/Refusal.h"
#include "tools/pipec/data/csv/Csv.h"
#include "tools/pipec/data/numpy/Npy.h"
#include "tools/pipec/data/numpy/Npz.h"

namespace pipec::data {
namespace {

void encode(std::FILE* file, const std::string& extension, const NamedValue& named) {
  if (extension == ".npy") return writeNpy(file, named.type, named.value);
  if (std::optional<char> delimiter = delimiterOf(extension)) return writeCsv(file, named, *delimiter);
  if (extension == ".json") {
    print(file, named.type, named.value, Notation::Json);
    std::fputc('\n', file);
    return;
  }
  Layout array(named.type);
  writeRaw(file, array.parts[0], named.value, 0, array.bounds(named.value, 0).second);
}

}  // namespace

void checkWritable(const std::string& path, std::span<const NamedValue> values) {
  std::string extension = extensionOf(path);
  if (extension == ".npz") return checkFitsNpz(values);
  if (values.size() > 1) refuse("only a .npz file can hold several outputs, but {} is named twice", path);
  Layout layout(values[0].type);
  if (extension == ".json") return;
  if (extension == ".npy") return checkFitsNpy(layout.type);
  if (delimiterOf(extension)) return checkFitsCsv(layout.type);
  if (extension != ".bin" && !layout.isBytes()) {
    refuse("cannot write {}: the name must end in .npy, .npz, .csv, .tsv, .json or .bin", path);
  }
  if (!layout.isFlatArray()) refuse("a .bin file holds an array of scalars, not `{}`", toString(layout.type));
}

void writeValues(FileBatch& batch, const std::string& path, std::span<const NamedValue> values) {
  std::string extension = extensionOf(path);
  batch.add(path, [&](std::FILE* file) {
    if (extension == ".npz") return writeNpz(file, values);
    encode(file, extension, values[0]);
  });
}

}  // namespace pipec::data
