#include "tools/data/Formats.h"
#include "tools/data/arrow/Arrow.h"
#include "tools/data/csv/Csv.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/json/JsonLines.h"
#include "tools/data/numpy/Npy.h"
#include "tools/data/numpy/Npz.h"
#include "tools/data/print/ChunkPrinter.h"
#include "tools/data/raw/Raw.h"
#include "tools/data/values/Layout.h"

namespace pipec::data {
namespace {

using enum Format;

/// Bytes go as they are to a file whose format is not surely that of a table.
FileName destinationOf(const std::string& argument, const rt::Type& type) {
  FileName name(argument);
  const bool isLoose = name.format == Unknown || name.format == Foreign || name.format == Bytes ||
                       name.format == Text || name.format == Tbl;
  if (isLoose && Layout(type).isBytes()) name.format = Raw;
  return name;
}

std::unique_ptr<ChunkWriter> start(std::FILE* file, const FileName& name, const NamedValue& named,
                                   const FormatOptions& options) {
  if (name.format == Npz) return nullptr;
  if (name.format == Npy) return startNpy(file, named.type);
  if (name.format == Json) return std::make_unique<ChunkPrinter>(named.type, Notation::Json, file);
  if (name.format == JsonLines) return startJsonLines(file, named.type);
  if (const auto container = name.container()) return startArrow(*container, file, named);
  if (const auto separator = name.separator()) return startCsv(file, named, *separator, options);
  return startRaw(file, named.type);
}

void encodePlain(std::FILE* file, const FileName& name, std::span<const NamedValue> values,
                 const FormatOptions& options) {
  const NamedValue& named = values[0];
  if (name.format == Npz) return writeNpz(file, values);
  if (name.format == Npy) return writeNpy(file, named.type, [&](const auto& visit) { named.forEachChunk(visit); });
  if (name.format == Json && !named.chunks) {
    print(file, named.type, named.value, Notation::Json);
    std::fputc('\n', file);
    return;
  }
  const std::unique_ptr<ChunkWriter> writer = start(file, name, named, options);
  named.forEachChunk([&](const rt::HostValue& chunk) { writer->add(chunk); });
  writer->finish();
}

}  // namespace

void checkWritable(const std::string& argument, std::span<const NamedValue> values) {
  const rt::Type& type = values[0].type;
  const FileName name = destinationOf(argument, type);
  if (name.format == Npz) return checkFitsNpz(values);
  if (values.size() > 1) refuse("only a .npz file can hold several outputs, but {} is named twice", argument);
  if (name.format == Json) return;
  if (name.format == JsonLines) return checkFitsJsonLines(type);
  if (name.format == Npy) return checkFitsNpy(type);
  if (name.format == Raw) return checkFitsRaw(Layout(type));
  if (name.container()) return checkFitsArrow(type);
  if (name.separator()) return checkFitsCsv(type);
  refuse("cannot write {}: the name must end in {}, or follow a format, as in csv:{}", argument, kUsualExtensions,
         name.path);
}

void writeValues(FileBatch& batch, const std::string& argument, std::span<const NamedValue> values,
                 const FormatOptions& options) {
  batch.add(FileName(argument).path, [&](std::FILE* file) { encode(file, argument, values, options); });
}

void encode(std::FILE* file, const std::string& argument, std::span<const NamedValue> values,
            const FormatOptions& options) {
  const FileName name = destinationOf(argument, values[0].type);
  pack(file, name.compression, [&](std::FILE* plain) { encodePlain(plain, name, values, options); });
}

std::unique_ptr<ChunkWriter> startWriting(std::FILE* file, const std::string& argument, const NamedValue& named,
                                          const FormatOptions& options) {
  const FileName name = destinationOf(argument, named.type);
  return name.compression == Compression::None ? start(file, name, named, options) : nullptr;
}

}  // namespace pipec::data
