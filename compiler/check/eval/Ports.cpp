#include "compiler/check/eval/Ports.h"

#include <algorithm>

#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/Expression.h"
#include "compiler/check/eval/Names.h"
#include "compiler/check/eval/Stored.h"
#include "compiler/limits/Limits.h"

namespace pipec::checker {
namespace {

constexpr int kMaxOutputDepth = 2;

void requireNewName(Context& cx, std::string_view sort, const ast::Name& name) {
  if (!cx.portNames.emplace(sort, name.text).second) fail(name.range, kRepeatedPort, sort, name.text);
}

rt::Type portType(const Context& cx, const Type& type) {
  if (depthOf(type) > limits::kPortDepth) cx.fail(kTypeTooDeep, "types", limits::kPortDepth);
  return toRuntime(type);
}

}  // namespace

ir::Output addOutput(Context& cx, std::string name, const Value& value) {
  const Type type = value.type();
  if (arrayDepth(type) > kMaxOutputDepth) cx.fail(kOutputTooDeep, type);
  cx.module.outputs.push_back({std::move(name), portType(cx, type)});
  return {static_cast<uint32_t>(cx.module.outputs.size() - 1), store(cx, value)};
}

void declareInput(Context& cx, Scope& scope, const ast::Input& input) {
  requireNewName(cx, "input", input.name);
  const Type type = resolveType(cx, scope, input.type);
  const auto index = static_cast<uint32_t>(cx.module.inputs.size());
  const bool isLarge = type.isArray() && std::ranges::count(cx.options.largeInputs, input.name.text) > 0;
  const bool hasDefault = input.fallback && !isLarge;
  cx.module.inputs.push_back({input.name.text, portType(cx, type), hasDefault, isLarge});

  ir::Values leaves = inputLeaves(cx, index, type);
  if (hasDefault) {
    const ir::Value supplied = cx.builder.emit(ir::Supplied{index})[0];
    const Scope::Moment before = scope.now();
    leaves = cx.builder.branch(
        supplied, [&] { return leaves; }, [&] { return store(cx, evaluateAs(cx, scope, *input.fallback, type)); });
    scope.undoAssignments(before);  // A default is only a value: what it assigns ends with it.
  }
  scope.bind(input.name.text, Binding::Kind::Constant, load(cx, type, leaves));
}

ir::Output declareOutput(Context& cx, Scope& scope, const ast::Output& output) {
  requireNewName(cx, "output", output.name);
  const Value value = output.type ? evaluateAs(cx, scope, output.value, resolveType(cx, scope, *output.type))
                                  : evaluate(cx, scope, output.value);
  const Value closed = settle(cx, value);
  ir::Output node = addOutput(cx, output.name.text, closed);
  // Like a `let`, the name leaves a literal open.
  const bool holdsArray = arrayDepth(value.type()) > 0;
  scope.bind(output.name.text, Binding::Kind::Constant, holdsArray ? load(cx, closed.type(), node.leaves) : value);
  return node;
}

void print(Context& cx, const Value& value) {
  cx.builder.emit(addOutput(cx, "", cx.preview ? cx.preview(cx, value) : settle(cx, value)));
}

}  // namespace pipec::checker
