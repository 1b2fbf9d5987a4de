#include "compiler/check/eval/Externs.h"

#include <filesystem>
#include <system_error>

#include "compiler/check/eval/Branch.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/Expression.h"
#include "compiler/check/eval/KernelCall.h"
#include "compiler/check/eval/Names.h"
#include "compiler/externs/Includes.h"

namespace pipec::checker {
namespace {

std::vector<Source> filesOf(Context& cx, const ast::Name& file) {
  const auto blame = cx.at(file.range);
  const std::string path =
      (std::filesystem::path(file.range.source->path).parent_path() / file.text).lexically_normal();
  try {
    return externs::withIncludes(path, cx.options.read);
  } catch (const std::system_error& error) {
    cx.fail(kUnreadableExtern, path, error.code().message());
  }
}

/// Each declaration is read once, at its first call.
ir::ExternPtr calleeOf(Context& cx, const ast::ExternDeclaration& syntax, std::vector<ir::Extern::Parameter> parameters,
                       std::optional<rt::Type> result) {
  ir::ExternPtr& known = cx.externs[&syntax];
  if (known) return known;
  const Range name = syntax.name.range;
  known = std::make_shared<ir::Extern>(ir::Extern{syntax.name.text, syntax.symbol, filesOf(cx, syntax.file),
                                                  std::move(parameters), std::move(result), name.source->path,
                                                  locate(name)});
  for (const Source& file : known->files) {
    limits::spend(limits::cost::kWord, file.text.size());
    cx.externFiles.try_emplace(file.path, file);
  }
  return known;
}

Type flatType(Context& cx, const Scope& scope, const ast::TypeExpr& syntax) {
  const auto blame = cx.at(syntax.range);
  Type type = resolveType(cx, scope, syntax);
  if (arrayDepth(type) > 0) cx.fail(kExternArray, type);
  return type;
}

/// Which of the two runs is settled only when the device is known.
Value onGpuOrInPipe(Context& cx, Scope& scope, const ast::ExternDeclaration& syntax, const Type& result,
                    const std::function<Value()>& onGpu) {
  if (!syntax.body) return onGpu();
  const auto inPipe = [&] { return evaluateAs(cx, scope, *syntax.body, result); };
  return coerce(cx, branch(cx, scope, cx.builder.emit(ir::OnGpu{})[0], onGpu, inPipe), result);
}

Value callFunction(Context& cx, Scope& scope, const ast::ExternDeclaration& syntax, const ast::TypeExpr& given) {
  ir::Call call;
  std::vector<ir::Extern::Parameter> parameters;
  for (const ast::ExternParameter& parameter : syntax.parameters) {
    parameters.push_back({parameter.name.text, toRuntime(flatType(cx, scope, parameter.type))});
    call.arguments.append(flatten(scope.find(parameter.name.text)->value));
  }
  const Type result = flatType(cx, scope, given);
  for (const ir::Type leaf : scalarLeaves(result)) call.results.push_back(leaf.scalar);
  call.callee = calleeOf(cx, syntax, std::move(parameters), toRuntime(result));
  return onGpuOrInPipe(cx, scope, syntax, result, [&] { return unflatten(result, cx.builder.emit(call)); });
}

}  // namespace

Value evaluateExtern(Context& cx, Scope& scope, const ast::ExternDeclaration& syntax) {
  if (syntax.result) return callFunction(cx, scope, syntax, *syntax.result);
  if (cx.place.nesting != Nesting::TopLevel) cx.fail(kNestedKernel, syntax.name.text);
  const KernelCall call(cx, scope, syntax);
  const ir::ExternPtr callee = calleeOf(cx, syntax, call.parameters(), std::nullopt);
  return onGpuOrInPipe(cx, scope, syntax, call.resultType(), [&] { return call.emit(callee); });
}

}  // namespace pipec::checker
