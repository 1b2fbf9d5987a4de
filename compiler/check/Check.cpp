#include "compiler/check/Check.h"

#include <filesystem>
#include <map>
#include <system_error>

#include "compiler/check/Names.h"
#include "compiler/check/Ports.h"
#include "compiler/check/Statement.h"
#include "compiler/syntax/Parser.h"

namespace pipec::checker {
namespace {

namespace fs = std::filesystem;

/// Values point into a file's text and syntax, so every file lives until the end.
struct File {
  Source source;
  std::vector<ast::Stmt> statements;
  Scope scope;
  bool isImported = false;
  bool isFinished = false;
};

fs::path identityOf(const fs::path& path) {
  std::error_code error;
  const fs::path canonical = fs::weakly_canonical(path, error);
  return error ? path : canonical;
}

/// Runs the top level of a script and of the files that it imports.
class ScriptChecker {
 public:
  explicit ScriptChecker(bool fastMath) { cx_.fastMath = fastMath; }

  ir::Module check(const Source& script) && {
    File& file = files_[identityOf(script.path)];
    file.statements = parse(script);
    run(file);
    for (ir::Output& output : outputs_) cx_.builder.emit(std::move(output));
    cx_.module.body = cx_.builder.finish();
    return std::move(cx_.module);
  }

 private:
  void run(File& file) {
    for (const ast::Stmt& stmt : file.statements) run(file, stmt);
    file.isFinished = true;
  }

  void run(File& file, const ast::Stmt& stmt) {
    const auto blame = cx_.at(stmt.range);
    if (const auto* input = std::get_if<ast::Input>(&stmt.node)) {
      if (file.isImported) cx_.fail(kPortInImport, "input");
      declareInput(cx_, file.scope, *input);
    } else if (const auto* output = std::get_if<ast::Output>(&stmt.node)) {
      if (file.isImported) cx_.fail(kPortInImport, "output");
      outputs_.push_back(declareOutput(cx_, file.scope, *output));
    } else if (const auto* alias = std::get_if<ast::Alias>(&stmt.node)) {
      const std::string& name = alias->name.text;
      file.scope.bind(name, Binding::Kind::Type, share({name, resolveType(cx_, file.scope, alias->type)}));
    } else if (const auto* import = std::get_if<ast::Import>(&stmt.node)) {
      const Source& importer = *stmt.range.source;
      bindImported(file.scope, load(fs::path(importer.path).parent_path() / import->path), importer);
    } else {
      execute(cx_, file.scope, stmt, {.prints = !file.isImported});
    }
  }

  /// A file runs once, however many others import it.
  const File& load(const fs::path& path) {
    const auto [entry, isNew] = files_.try_emplace(identityOf(path));
    File& file = entry->second;
    if (!isNew && !file.isFinished) cx_.fail(kImportCycle, path.string());
    if (!isNew) return file;
    try {
      file.source = readSource(path.string());
      file.statements = parse(file.source);
      file.isImported = true;
      run(file);
    } catch (const std::system_error& error) {
      cx_.fail(kUnreadableImport, path.string(), error.code().message());
    } catch (CompileError& error) {
      error.addNote(cx_.place.range, "imported here");
      throw;
    }
    return file;
  }

  void bindImported(Scope& scope, const File& file, const Source& importer) {
    for (const Binding& binding : file.scope.bindings()) {
      if (binding.imported || binding.kind == Binding::Kind::Variable) continue;
      Binding& copy = binding.kind == Binding::Kind::Function ? bindOverload(cx_, scope, *binding.callable, importer)
                                                              : scope.bind(binding.name, binding.kind, binding.value);
      copy.imported = true;
    }
  }

  Context cx_;
  std::map<fs::path, File> files_;
  std::vector<ir::Output> outputs_;
};

}  // namespace

ir::Module checkScript(const Source& script, bool fastMath) { return ScriptChecker(fastMath).check(script); }

}  // namespace pipec::checker
