#include "compiler/check/eval/Exports.h"

#include <llvm/ADT/ScopeExit.h>

#include <algorithm>

#include "compiler/check/eval/Call.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/Expression.h"
#include "compiler/check/eval/Function.h"
#include "compiler/check/eval/Names.h"
#include "compiler/check/eval/Shapes.h"
#include "compiler/check/eval/Stored.h"
#include "compiler/ir/Extract.h"
#include "runtime/plan/Plan.h"

namespace pipec::checker {
namespace {

using ir::Export;

int64_t threadsOf(Context& cx, Scope& scope, const ast::Exported& syntax) {
  if (!syntax.level) return 1;
  const auto blame = cx.at(syntax.level->range);
  if (syntax.level->text == "warp" && !syntax.threads) return Export::kWarp;
  if (syntax.level->text != "block" || !syntax.threads) cx.fail(kExportLevel);
  const Value count = callLibrary(cx, "_as_index", {evaluate(cx, scope, *syntax.threads)});
  const Word threads = cx.module.constantOf(count.get<Typed>().value).value_or(0);
  if (threads == 0 || threads > Export::kMostThreads || threads % Export::kWarp != 0) cx.fail(kExportLevel);
  return static_cast<int64_t>(threads);
}

/// Holds each array in the value to a constant length that the threads can hold, and spells that in its type.
Type fixedTypeOf(Context& cx, const Value& value, int64_t threads, bool mustDivide) {
  Type type = value.type();
  const ir::Values leaves = flatten(value);
  for (const Level& level : levelsOf(type)) {
    const auto length = static_cast<int64_t>(cx.module.constantOf(leaves[level.leaf]).value_or(0));
    if (level.isRow || length < 1) cx.fail(kExportType, value.type());
    if ((mustDivide && length % threads != 0) || length > Export::kMostItems ||
        Export::itemsPerThread(length, threads) > Export::kMostItemsPerThread) {
      cx.fail(kExportLength, length, threads, Export::kMostItemsPerThread, Export::kMostItems);
    }
    level.array.spelledLength = std::to_string(length);
    level.array.length = leaves[level.leaf];
  }
  return type;
}

Value parameterOf(Context& cx, const Scope& scope, const ast::Parameter& parameter, int64_t threads) {
  const auto blame = cx.at(parameter.pattern.range);
  if (!parameter.type || !parameter.pattern.parts.empty()) cx.fail(kExportParameter);
  const Type type = resolveType(cx, scope, *parameter.type);
  cx.module.inputs.push_back({parameter.pattern.name, toRuntime(type)});
  const Value value = loadShaped(cx, type, inputLeaves(cx, cx.module.inputs.size() - 1, type));
  fixedTypeOf(cx, value, threads, /*mustDivide=*/true);
  return value;
}

std::vector<Export::Alias> aliasesIn(const Scope& scope) {
  std::vector<Export::Alias> aliases;
  for (const Binding& binding : scope.bindings()) {
    if (binding.kind == Binding::Kind::Type && binding.type)
      aliases.push_back({std::string(binding.name), toRuntime(std::get<Type>(binding.type->body))});
  }
  return aliases;
}

}  // namespace

Export checkExport(Context& cx, Scope scope, const ast::Define& definition) {
  const ast::Name& name = definition.name;
  const auto blame = cx.at(name.range);
  // The script's own program stays as it is.
  const size_t inputs = cx.module.inputs.size(), sites = cx.module.sites.size();
  const llvm::SaveAndRestore outputs(cx.module.outputs, {});
  const llvm::scope_exit restore([&] {
    cx.builder.finish();
    cx.module.inputs.resize(inputs);
    cx.forgetSitesFrom(sites);
  });

  const int64_t threads = threadsOf(cx, scope, definition.exported.value());
  Values arguments;
  for (const ast::Parameter& parameter : definition.function.parameters)
    arguments.push_back(parameterOf(cx, scope, parameter, threads));
  // So that the library picks the forms that need no host.
  const auto asRow = cx.inside(Construct::Callback);
  const Value result = call(cx, scope.find(name.text)->callable, arguments);
  if (result.isNothing()) cx.fail(kNoValue);
  const Value closed = settle(cx, result);
  const Type type = fixedTypeOf(cx, closed, threads, /*mustDivide=*/false);
  cx.module.outputs.push_back({"result", toRuntime(type)});
  cx.builder.emit(ir::Output{0, store(cx, closed, type)});

  auto [module, used] = ir::extract(cx.module, cx.builder.finish());
  for (const uint32_t input : used) {
    if (input < inputs) cx.fail(kExportReadsInput, name.text, cx.module.inputs[input].name);
  }
  return {name.text, threads, std::move(module), aliasesIn(scope), name.range.source->path, locate(name.range)};
}

}  // namespace pipec::checker
