#include "compiler/check/eval/TopLevel.h"

#include <algorithm>
#include <system_error>

#include "compiler/check/eval/ErrorLog.h"
#include "compiler/check/eval/Names.h"
#include "compiler/check/eval/Statement.h"

namespace pipec::checker {
namespace {

namespace fs = std::filesystem;

/// A message shows only this many of the imports that led to it, the outermost ones.
constexpr size_t kMaxImportNotes = 8;

fs::path identityOf(const fs::path& path) {
  std::error_code error;
  const fs::path canonical = fs::weakly_canonical(path, error);
  return error ? path : canonical;
}

}  // namespace

/// The script counts as a file that never finishes, so importing it is a cycle.
TopLevel::TopLevel(Context& cx, const Source& script) : cx_(cx) { files_.try_emplace(identityOf(script.path)); }

void TopLevel::run(Scope& scope, const ast::Stmt& stmt, bool prints) {
  const auto blame = cx_.at(stmt.range);
  if (std::holds_alternative<ast::Input>(stmt.node)) cx_.fail(kPortInImport, "input");
  if (std::holds_alternative<ast::Output>(stmt.node)) cx_.fail(kPortInImport, "output");
  if (const auto* alias = std::get_if<ast::Alias>(&stmt.node)) {
    const std::string& name = alias->name.text;
    scope.bind(name, Binding::Kind::Type, share({name, resolveType(cx_, scope, alias->type)}));
  } else if (const auto* definition = std::get_if<ast::Define>(&stmt.node)) {
    define(cx_, scope, *definition);
  } else if (const auto* param = std::get_if<ast::Param>(&stmt.node)) {
    params_.declare(scope, *param);
  } else if (const auto* import = std::get_if<ast::Import>(&stmt.node)) {
    const Source& importer = *stmt.range.source;
    const fs::path path = fs::path(importer.path).parent_path() / import->path;
    const File& file = load(path);
    if (importedPaths_.insert(path).second) {
      limits::spend(limits::cost::kWord, file.source.text.size());
      imports_.push_back({.path = path, .text = file.source.text});
    }
    bindImported(scope, file, importer);
  } else {
    execute(cx_, scope, stmt, {.prints = prints});
  }
}

/// A file runs once, however many others import it.
const TopLevel::File& TopLevel::load(const fs::path& path) {
  const auto [entry, isNew] = files_.try_emplace(identityOf(path));
  File& file = entry->second;
  if (!isNew && !file.isFinished) cx_.fail(kImportCycle, path.string());
  if (!isNew) return file;
  const auto level = cx_.deeper();
  const llvm::SaveAndRestore open(openImports_, openImports_ + 1);
  try {
    file.source = cx_.options.read(path.string());
    file.statements = parseWithRecovery(file.source, cx_.textRead);
    run(file);
  } catch (const std::system_error& error) {
    cx_.fail(kUnreadableImport, path.string(), error.code().message());
  } catch (CompileError& error) {
    if (openImports_ <= kMaxImportNotes) error.addNote(cx_.place.range, "imported here");
    throw;
  }
  return file;
}

void TopLevel::run(File& file) {
  ErrorLog log;
  for (const ParsedStatement& statement : file.statements) {
    log.attempt(cx_, file.scope, statement, [&](const ast::Stmt& stmt) { run(file.scope, stmt, /*prints=*/false); });
  }
  log.raise();
  file.isFinished = true;
}

void TopLevel::bindImported(Scope& scope, const File& file, const Source& importer) {
  for (const Binding& binding : file.scope.bindings()) {
    limits::spend(limits::cost::kWord);
    if (binding.imported || binding.kind == Binding::Kind::Variable) continue;
    Binding& copy = binding.kind == Binding::Kind::Function ? bindOverload(cx_, scope, *binding.callable, importer)
                                                            : scope.bind(binding.name, binding.kind, binding.value);
    copy.imported = true;
  }
}

}  // namespace pipec::checker
