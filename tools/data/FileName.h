// What an argument's spelling says of the files that it names.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/data/arrow/bridge/Container.h"
#include "tools/data/files/Compression.h"

namespace pipec::data {

enum class Format : uint8_t {
  Unknown,
  Bytes,
  Raw,
  Text,  ///< It may be a table, or prose.
  Tbl,
  Csv,
  Tsv,
  Json,
  JsonLines,
  Npy,
  Npz,
  Parquet,
  IpcFile,
  IpcStream,
  Foreign,  ///< One that is well known, but that Pipe cannot read.
};

/// For messages.
constexpr char kUsualExtensions[] = ".csv, .tsv, .txt, .parquet, .arrow, .json, .jsonl, .npy, .npz or .bin";

struct FileName {
  /// A path, perhaps after a format as in `csv:-` or `csv.gz:data`, which then takes the place of its extensions.
  explicit FileName(const std::string& argument);

  /// What is usual between cells, in a table of text.
  std::optional<char> separator() const;
  /// Of a format that Arrow's library serves.
  std::optional<Container> container() const;

  std::string path;
  Format format = Format::Unknown;
  Compression compression = Compression::None;
  std::string root;      ///< The folder that it was found in, at some depth, if it is one of several.
  bool isNamed = false;  ///< Whether the format came before the path.
};

/// In lower case, with its dot.
std::string extensionOf(const std::string& path);

/// Of a binary format that marks its files. Otherwise `Unknown`.
Format formatShownBy(std::string_view bytes);

/// The files of a folder at any depth, or those that match a shell's pattern, in the order of their names and of the
/// numbers in those. Nothing for any other name. Refuses a folder that has no data files, or several kinds.
std::vector<FileName> expand(const FileName& name);

}  // namespace pipec::data
