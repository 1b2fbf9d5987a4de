#include "tools/data/Formats.h"
#include "tools/data/csv/Csv.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/numpy/Npy.h"
#include "tools/data/numpy/Npz.h"
#include "tools/data/print/ChunkPrinter.h"
#include "tools/data/raw/Raw.h"
#include "tools/data/values/Layout.h"

namespace pipec::data {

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
  checkFitsRaw(layout);
}

void writeValues(FileBatch& batch, const std::string& path, std::span<const NamedValue> values,
                 const FormatOptions& options) {
  batch.add(path, [&](std::FILE* file) { encode(file, path, values, options); });
}

void encode(std::FILE* file, const std::string& path, std::span<const NamedValue> values,
            const FormatOptions& options) {
  const std::string extension = extensionOf(path);
  const NamedValue& named = values[0];
  if (extension == ".npz") return writeNpz(file, values);
  if (extension == ".npy") return writeNpy(file, named.type, [&](const auto& visit) { named.forEachChunk(visit); });
  if (extension == ".json" && !named.chunks) {
    print(file, named.type, named.value, Notation::Json);
    std::fputc('\n', file);
    return;
  }
  const std::unique_ptr<ChunkWriter> writer = startWriting(file, path, named, options);
  named.forEachChunk([&](const rt::HostValue& chunk) { writer->add(chunk); });
  writer->finish();
}

std::unique_ptr<ChunkWriter> startWriting(std::FILE* file, const std::string& path, const NamedValue& named,
                                          const FormatOptions& options) {
  const std::string extension = extensionOf(path);
  if (extension == ".npz") return nullptr;
  if (extension == ".npy") return startNpy(file, named.type);
  if (extension == ".json") return std::make_unique<ChunkPrinter>(named.type, Notation::Json, file);
  if (std::optional<char> delimiter = delimiterOf(extension)) return startCsv(file, named, *delimiter, options);
  return startRaw(file, named.type);
}

}  // namespace pipec::data
