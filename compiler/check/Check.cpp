#include "compiler/check/Check.h"

#include <mutex>

#include "compiler/check/eval/ErrorLog.h"
#include "compiler/check/eval/Ports.h"
#include "compiler/check/eval/TopLevel.h"

namespace pipec::checker {

ir::Module checkScript(const Source& script, Options options, std::vector<Source>* imports, Part part,
                       const std::vector<std::string>& largeInputs) {
  // ANTLR's parsers share tables, which they fill as they go and do not always lock.
  static std::mutex parsing;
  const std::lock_guard lock(parsing);
  Context cx;
  cx.options = options;
  const std::vector<ParsedStatement> statements = parseWithRecovery(script, cx.textRead);
  if (part != Part::Whole) cx.splitting.largeInputs = largeInputs;
  TopLevel topLevel(cx, script);
  Scope scope;
  std::vector<std::pair<Range, ir::Output>> outputs;
  const auto run = [&](const ast::Stmt& stmt) {
    const auto blame = cx.at(stmt.range);
    if (const auto* input = std::get_if<ast::Input>(&stmt.node)) {
      declareInput(cx, scope, *input);
    } else if (const auto* output = std::get_if<ast::Output>(&stmt.node)) {
      outputs.emplace_back(stmt.range, declareOutput(cx, scope, *output));
    } else {
      topLevel.run(scope, stmt);
    }
  };

  const limits::Budget budget = cx.budget();
  ErrorLog log;
  for (const ParsedStatement& statement : statements) log.attempt(cx, scope, statement, run);
  log.raise();
  if (imports) *imports = topLevel.imports();
  for (auto& [range, output] : outputs) {
    const auto blame = cx.at(range);
    cx.builder.emit(std::move(output));
  }
  cx.module.body = cx.builder.finish();
  return part == Part::Whole ? std::move(cx.module) : splitModule(cx, part);
}

}  // namespace pipec::checker
