#include "compiler/check/Check.h"

#include <algorithm>
#include <mutex>
#include <stdexcept>

#include "compiler/check/eval/ErrorLog.h"
#include "compiler/check/eval/Ports.h"
#include "compiler/check/eval/TopLevel.h"
#include "compiler/check/intrinsics/Intrinsics.h"
#include "compiler/syntax/Parser.h"

namespace pipec::checker {

namespace {

/// ANTLR's parsers share tables, which they fill as they go and do not always lock.
std::mutex parsing;

}  // namespace

std::vector<ast::Stmt> parseScript(const Source& script) {
  const std::lock_guard lock(parsing);
  return parse(script);
}

ir::Module checkScript(const Source& script, Options options, std::vector<Source>* imports) {
  const std::lock_guard lock(parsing);
  Context cx(findIntrinsic, std::move(options));
  const std::vector<ParsedStatement> statements = parseWithRecovery(script, cx.textRead);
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
  topLevel.params().requireAllUsed();
  if (imports) *imports = topLevel.imports();
  for (auto& [range, output] : outputs) {
    const auto blame = cx.at(range);
    cx.builder.emit(std::move(output));
  }
  cx.module.body = cx.builder.finish();
  for (const std::string& name : cx.options.largeInputs) {
    if (std::ranges::none_of(cx.module.inputs, [&](const auto& port) { return port.isLarge && port.name == name; })) {
      throw std::invalid_argument(fmt::format("--split: the script has no input `{}` that is an array", name));
    }
  }
  return std::move(cx.module);
}

}  // namespace pipec::checker
