// The files that a script may name: those that are open in the editor, those on the disk, and the library's.
#pragma once

#include <llvm/Support/LSP/Protocol.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "compiler/syntax/Recovery.h"
#include "compiler/syntax/Token.h"

namespace pipec::lsp {

/// One version of a file, with as much of its syntax as can be made out.
struct ParsedFile {
  explicit ParsedFile(Source text);
  ParsedFile(const ParsedFile&) = delete;
  ParsedFile& operator=(const ParsedFile&) = delete;

  Source source;
  std::vector<syntax::Token> tokens;
  std::vector<ParsedStatement> statements;
};

using FilePtr = std::shared_ptr<const ParsedFile>;

class Files {
 public:
  /// Makes that text stand for what the disk has.
  FilePtr open(const std::string& uri, std::string text);
  void close(const std::string& uri) { open_.erase(uri); }
  /// By their URIs, as the editor spells those.
  const std::map<std::string, FilePtr>& opened() const { return open_; }

  /// Throws `std::system_error` if it cannot be read, or is a device or a pipe, which might never answer.
  Source read(const std::string& path) const;
  /// A file of the library is first copied to the cache's folder, so that the editor can open it.
  std::string uriOf(const Source& source) const;
  std::string uriOf(const std::string& path) const;

 private:
  std::map<std::string, FilePtr>::const_iterator findOpen(const std::string& path) const;

  std::map<std::string, FilePtr> open_;
};

/// Equal for two paths of one file.
std::string identityOf(const std::string& path);

}  // namespace pipec::lsp
