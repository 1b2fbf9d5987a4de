#include "compiler/check/Check.h"

#include <algorithm>
#include <mutex>
#include <stdexcept>

#include "compiler/check/eval/Call.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/ErrorLog.h"
#include "compiler/check/eval/Exports.h"
#include "compiler/check/eval/Names.h"
#include "compiler/check/eval/Ports.h"
#include "compiler/check/eval/TopLevel.h"
#include "compiler/check/intrinsics/Intrinsics.h"
#include "compiler/syntax/Parser.h"

namespace pipec::checker {

namespace {

/// ANTLR's parsers share tables, which they fill as they go and do not always lock.
std::mutex parsing;

/// A function is checked only when it is called. For one that nobody calls yet, the types of its parameters will do.
void surveyUncalled(Context& cx, const Binding& binding) {
  const auto* closure = binding.callable ? std::get_if<Closure>(&binding.callable->body) : nullptr;
  if (!closure || closure->syntax->parameters.empty()) return;
  const std::vector<ast::Parameter>& parameters = closure->syntax->parameters;
  const Range first = parameters.front().pattern.range;
  const bool isTyped = std::ranges::all_of(parameters, [](const auto& each) { return each.type.has_value(); });
  if (!isTyped || !cx.options.survey->covers(*first.source) || !cx.options.survey->typesAt(first.begin).empty()) return;
  const auto blame = cx.at(first);
  try {
    cx.builder.region([&] {
      Values arguments;
      for (const ast::Parameter& parameter : parameters)
        arguments.push_back(zeroOf(cx, withoutLengths(resolveType(cx, closure->captured, parameter.type.value()))));
      call(cx, binding.callable, arguments);
      return ir::Values();
    });
  } catch (const std::exception&) {
    // Its faults are not the script's, and what came before them has been noted.
    cx.calls.clear();
  }
}

}  // namespace

std::vector<ast::Stmt> parseScript(const Source& script) {
  const std::lock_guard lock(parsing);
  return parse(script);
}

ir::Module checkScript(const Source& script, Options options, std::vector<Source>* imports,
                       std::vector<ir::Export>* exports) {
  const std::lock_guard lock(parsing);
  Context cx(findIntrinsic, std::move(options));
  const std::vector<ParsedStatement> statements = parseWithRecovery(script, cx.textRead);
  TopLevel topLevel(cx, script);
  Scope scope;
  std::vector<std::pair<Range, ir::Output>> outputs;
  std::vector<std::pair<const ast::Define*, Scope>> exported;
  const auto run = [&](const ast::Stmt& stmt) {
    const auto blame = cx.at(stmt.range);
    if (const auto* input = std::get_if<ast::Input>(&stmt.node)) {
      declareInput(cx, scope, *input);
    } else if (const auto* output = std::get_if<ast::Output>(&stmt.node)) {
      outputs.emplace_back(stmt.range, declareOutput(cx, scope, *output));
    } else {
      topLevel.run(scope, stmt);
      const auto* definition = std::get_if<ast::Define>(&stmt.node);
      if (definition && definition->exported) exported.emplace_back(definition, scope);
    }
  };

  const limits::Budget budget = cx.budget();
  ErrorLog log;
  for (const ParsedStatement& statement : statements) log.attempt(cx, scope, statement, run);
  for (const Binding& binding : cx.options.survey ? scope.bindings() : std::span<const Binding>())
    surveyUncalled(cx, binding);
  log.raise();
  topLevel.params().requireAllUsed();
  for (auto& [range, output] : outputs) {
    const auto blame = cx.at(range);
    cx.builder.emit(std::move(output));
  }
  cx.module.body = cx.builder.finish();
  for (auto& [definition, atDefinition] : exported) {
    ir::Export function = checkExport(cx, std::move(atDefinition), *definition);
    if (exports) exports->push_back(std::move(function));
  }
  if (imports) {
    *imports = topLevel.imports();
    llvm::append_range(*imports, llvm::make_second_range(cx.externFiles));
  }
  for (const std::string& name : cx.options.largeInputs) {
    if (std::ranges::none_of(cx.module.inputs, [&](const auto& port) { return port.isLarge && port.name == name; })) {
      throw std::invalid_argument(fmt::format("--split: the script has no input `{}` that is an array", name));
    }
  }
  return std::move(cx.module);
}

}  // namespace pipec::checker
