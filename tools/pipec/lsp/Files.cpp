#include "tools/pipec/lsp/Files.h"

#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "compiler/driver/cache/Store.h"
#include "compiler/syntax/Parser.h"
#include "tools/data/files/Disk.h"

namespace pipec::lsp {
namespace {

namespace fs = std::filesystem;
using llvm::lsp::URIForFile;

/// A document that was never saved has only its URI.
std::string pathOf(const std::string& uri) {
  const std::optional<URIForFile> file = llvm::expectedToOptional(URIForFile::fromURI(uri));
  return file ? file->file().str() : uri;
}

/// The folder is named for the text, so that two releases can serve at once.
fs::path copyOf(const Source& library) {
  const std::optional<fs::path> cache = cache::userFolder();
  if (!cache) throw std::runtime_error("the library's source needs a folder for caches; set HOME or XDG_CACHE_HOME");
  const fs::path path =
      *cache / "library" / fmt::format("{:016x}", llvm::xxh3_64bits(library.text)) / fs::path(library.path).filename();
  if (!fs::exists(path)) {
    fs::create_directories(path.parent_path());
    data::FileBatch file;
    file.add(path, library.text);
    file.commit();
    fs::permissions(path, fs::perms::owner_write | fs::perms::group_write, fs::perm_options::remove);
  }
  return path;
}

}  // namespace

ParsedFile::ParsedFile(Source text) : source(std::move(text)) {
  try {
    TextRead read;
    tokens = syntax::lex(wholeOf(source), read);
    statements = parseWithRecovery(source);
  } catch (const CompileError& error) {
    statements.emplace_back(BrokenStatement{.errors = {error}, .range = wholeOf(source)});
  }
}

FilePtr Files::open(const std::string& uri, std::string text) {
  return open_[uri] = std::make_shared<ParsedFile>(Source{pathOf(uri), std::move(text)});
}

Source Files::read(const std::string& path) const {
  if (const auto open = findOpen(path); open != open_.end()) return {path, open->second->source.text};
  if (std::error_code unknown; fs::is_other(path, unknown)) throw std::system_error(ENOTSUP, std::generic_category());
  return readSource(path);
}

std::string Files::uriOf(const Source& source) const {
  return uriOf(source.library ? copyOf(source).string() : source.path);
}

std::string Files::uriOf(const std::string& path) const {
  if (const auto open = findOpen(path); open != open_.end()) return open->first;
  return llvm::cantFail(URIForFile::fromFile(fs::absolute(path).lexically_normal().string())).uri().str();
}

std::map<std::string, FilePtr>::const_iterator Files::findOpen(const std::string& path) const {
  return std::ranges::find(open_, identityOf(path),
                           [](const auto& entry) { return identityOf(entry.second->source.path); });
}

std::string identityOf(const std::string& path) {
  std::error_code error;
  const fs::path canonical = fs::weakly_canonical(path, error);
  return error ? path : canonical.string();
}

}  // namespace pipec::lsp
