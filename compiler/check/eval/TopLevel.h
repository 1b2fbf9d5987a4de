// Runs the statements that may stand at the top level of any file, and the files that they import.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <vector>

#include "compiler/check/eval/Context.h"
#include "compiler/check/eval/Params.h"
#include "compiler/check/eval/Scope.h"
#include "compiler/syntax/Recovery.h"

namespace pipec::checker {

/// It must outlive the names that it binds.
class TopLevel {
 public:
  TopLevel(Context& cx, const Source& script);

  /// Any statement but an `input` or an `output`, which only the script itself may have.
  void run(Scope& scope, const ast::Stmt& stmt, bool prints = true);

  /// The file that each `import` so far has meant, under the path that it used.
  const std::vector<Source>& imports() const { return imports_; }
  const Params& params() const { return params_; }

 private:
  /// Values point into a file's text and syntax, so every file lives until the end.
  struct File {
    Source source;
    std::vector<ParsedStatement> statements;
    Scope scope;
    bool isFinished = false;
  };

  const File& load(const std::filesystem::path& path);
  void run(File& file);
  void bindImported(Scope& scope, const File& file, const Source& importer);

  Context& cx_;
  Params params_{cx_};
  std::map<std::filesystem::path, File> files_;
  std::vector<Source> imports_;
  std::set<std::filesystem::path> importedPaths_;
  size_t openImports_ = 0;
};

}  // namespace pipec::checker
