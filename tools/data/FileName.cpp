#include "tools/data/FileName.h"

#include <glob.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "tools/data/files/Refusal.h"
#include "tools/data/values/Names.h"

namespace pipec::data {
namespace {

namespace fs = std::filesystem;
using enum Format;

constexpr std::pair<std::string_view, Format> kExtensions[] = {
    {".bytes", Bytes},     {".bin", Raw},          {".txt", Text},        {".dat", Text},    {".tbl", Tbl},
    {".csv", Csv},         {".tsv", Tsv},          {".tab", Tsv},         {".data", Text},   {".json", Json},
    {".jsonl", JsonLines}, {".ndjson", JsonLines}, {".npy", Npy},         {".npz", Npz},     {".parquet", Parquet},
    {".pq", Parquet},      {".arrow", IpcFile},    {".feather", IpcFile}, {".ipc", IpcFile}, {".arrows", IpcStream},
    {".xlsx", Foreign},    {".xls", Foreign},      {".ods", Foreign},     {".orc", Foreign}, {".avro", Foreign},
    {".h5", Foreign},      {".pkl", Foreign},      {".zip", Foreign},     {".bz2", Foreign}, {".xz", Foreign},
};

void takeExtensions(FileName& name, fs::path path) {
  const std::string outer = extensionOf(path);
  name.compression = outer == ".gz"                        ? Compression::Gzip
                     : outer == ".zst" || outer == ".zstd" ? Compression::Zstd
                                                           : Compression::None;
  if (name.compression != Compression::None) path = path.stem();
  const auto* found = std::ranges::find(kExtensions, extensionOf(path), &std::pair<std::string_view, Format>::first);
  name.format = found == std::end(kExtensions) ? Unknown : found->second;
}

bool exists(const std::string& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

void sortByName(std::vector<FileName>& files) {
  std::ranges::sort(
      files, [](const FileName& a, const FileName& b) { return strverscmp(a.path.c_str(), b.path.c_str()) < 0; });
}

/// Programs leave marks and checksums beside their data, under such names.
bool isHidden(const fs::path& path) { return path.filename().string().find_first_of("._") == 0; }

std::vector<FileName> filesIn(const FileName& folder) try {
  std::vector<FileName> files;
  for (fs::recursive_directory_iterator entry(folder.path), end; entry != end; ++entry) {
    if (isHidden(*entry)) entry.disable_recursion_pending();
    if (!isHidden(*entry) && !entry->is_directory()) files.emplace_back(entry->path());
  }
  // Notes may lie beside the data, and a named format picks its own files if there are any.
  const auto keepIfAny = [&](auto isWanted) {
    if (std::ranges::any_of(files, isWanted)) std::erase_if(files, std::not_fn(isWanted));
  };
  keepIfAny([&](const FileName& file) { return folder.format != Unknown && file.format == folder.format; });
  keepIfAny([](const FileName& file) { return file.format != Unknown; });
  keepIfAny([](const FileName& file) { return file.format != Text; });
  sortByName(files);
  if (files.empty()) refuse("the folder {} has no files", folder.path);
  for (const FileName& file : files) {
    if (file.format == files[0].format) continue;
    refuse("{} and {} differ in format: name one before the folder, as in csv:{}", files[0].path, file.path,
           folder.path);
  }
  return files;
} catch (const fs::filesystem_error& error) {
  refuse("cannot read {}: {}", error.path1().empty() ? folder.path : error.path1().string(), error.code().message());
}

std::vector<FileName> filesLike(const std::string& pattern) {
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
  std::vector<FileName> files;
  if (glob(pattern.c_str(), GLOB_BRACE, nullptr, &found) != 0) return files;
  for (const char* path : std::span(found.gl_pathv, found.gl_pathc)) {
    const std::vector<FileName> inside = expand(FileName(path));
    inside.empty() ? void(files.emplace_back(path)) : void(files.insert(files.end(), inside.begin(), inside.end()));
  }
  sortByName(files);
  return files;
}

}  // namespace

FileName::FileName(const std::string& argument) : path(argument) {
  const size_t colon = argument.find(':');
  if (colon != std::string::npos && argument.find('/') > colon && !exists(argument)) {
    takeExtensions(*this, "x." + argument.substr(0, colon));
    const bool isOnlyFormat = std::ranges::count(argument.substr(0, colon), '.') == (compression != Compression::None);
    isNamed = isOnlyFormat && format != Unknown && format != Foreign;
  }
  if (!isNamed) {
    takeExtensions(*this, path);
    return;
  }
  path = argument.substr(colon + 1);
  if (compression == Compression::None) compression = FileName("./" + path).compression;
}

std::optional<char> FileName::separator() const {
  if (format == Text || format == Tbl) return ' ';
  if (format == Csv) return ',';
  return format == Tsv ? std::optional('\t') : std::nullopt;
}

std::optional<Container> FileName::container() const {
  if (format == Parquet) return Container::Parquet;
  if (format == IpcFile) return Container::IpcFile;
  return format == IpcStream ? std::optional(Container::IpcStream) : std::nullopt;
}

std::string extensionOf(const std::string& path) { return lowerCase(fs::path(path).extension().string()); }

Format formatShownBy(std::string_view bytes) {
  if (bytes.starts_with("PAR1") && bytes.ends_with("PAR1")) return Parquet;
  if (bytes.starts_with("ARROW1") && bytes.ends_with("ARROW1")) return IpcFile;
  return bytes.starts_with("\x93NUMPY") ? Npy : Unknown;
}

std::vector<FileName> expand(const FileName& name) {
  std::vector<FileName> files;
  if (std::error_code ignored; name.path != kStandardStream && fs::is_directory(name.path, ignored))
    files = filesIn(name);
  const size_t wildcard = name.path.find_first_of("*?[{");
  if (!exists(name.path) && wildcard != std::string::npos) files = filesLike(name.path);
  for (FileName& file : files) {
    if (name.isNamed) std::tie(file.format, file.isNamed) = std::pair(name.format, true);
    file.root = exists(name.path) ? fs::path(name.path) : fs::path(name.path.substr(0, wildcard)).parent_path();
  }
  return files;
}

}  // namespace pipec::data
