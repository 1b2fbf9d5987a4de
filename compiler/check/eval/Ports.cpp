#include "compiler/check/eval/Ports.h"

#include <algorithm>

#include "compiler/check/eval/Codes.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/Expression.h"
#include "compiler/check/eval/Fillers.h"
#include "compiler/check/eval/Names.h"
#include "compiler/check/eval/Shapes.h"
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

Type withoutFillers(Type type) {
  type.filler = nullptr;
  for (Type& part : type.parts) part = withoutFillers(std::move(part));
  return type;
}

/// The most arrays without a declared length that enclose any part of it.
int openDepth(const Context& cx, const Type& shape) {
  int depth = 0;
  for (const Type& part : shape.parts) depth = std::max(depth, openDepth(cx, part));
  return depth + (shape.isArray() && !cx.declaredLengths.contains(shape.length) ? 1 : 0);
}

/// The type that the caller sees. Rows have no offsets if they have a declared length, or if the caller takes an
/// implied one. Those that are too deep for offsets count as declared.
Type layoutOfOutput(Context& cx, const Value& value, const Type* declared, bool takesImplied) {
  Type shape = shapeOf(cx, value);
  Type layout = declared ? *declared : value.type();
  const ir::Values leaves = flatten(value);
  const bool isDeep = arrayDepth(layout) > kMaxOutputDepth;
  for (const auto [found, level] : llvm::zip(levelsOf(shape), levelsOf(layout))) {
    Type& array = level.array;
    if (!level.isRow) found.array.length = leaves[level.leaf];
    if (level.isRow && !array.hasLength() && found.array.length) {
      if (takesImplied) array.spelledLength = rt::kImpliedLength;
      if (isDeep && cx.declaredLengths.contains(found.array.length)) array.spelledLength = rt::kAnyLength;
    }
    array.length = array.hasLength() ? found.array.length : ir::Value{};
  }
  if (openDepth(cx, shape) > kMaxOutputDepth) cx.fail(kOutputTooDeep, value.type());
  return layout;
}

/// The declared type, with the lengths that the caller implies.
Type layoutOfInput(const Context& cx, const std::string& name, Type type) {
  const auto isListed = [&](const std::string& entry) {
    return llvm::is_contained(cx.options.layouts.evenInputs, entry);
  };
  const bool isAllEven = isListed(name) || (isListed("*") && type.isArray() && type.item().isArray());
  for (const auto& [array, leaf, isRow] : levelsOf(type)) {
    if (!isRow || array.text || array.hasLength()) continue;
    if (isAllEven || isListed(fmt::format("{}:{}", name, leaf))) array.spelledLength = rt::kImpliedLength;
  }
  return withCodes(cx, name, std::move(type));
}

/// As the script spells it, where the values of its lengths are to be checked after it has been read.
Type withSpellingsOnly(Type type) {
  for (const Level& level : levelsOf(type)) level.array.length = {};
  return type;
}

ir::Values storedDefault(Context& cx, Scope& scope, const ast::Expr& fallback, const Type& layout) {
  const Scope::Moment before = scope.now();
  const Value value = evaluateAs(cx, scope, fallback, withSpellingsOnly(layout));
  scope.undoAssignments(before);  // A default is only a value: what it assigns ends with it.
  return store(cx, value, requireLengths(cx, value, withSpellingsOnly(layout)));
}

/// The dimension whose step is 1, if the caller gives the input with steps.
std::optional<size_t> unitDimensionOf(const Context& cx, const std::string& name, const Type& type) {
  const Type* item = &type;
  std::optional<size_t> unit;
  for (size_t dimension = 0; item->isArray() && !item->text; item = &item->item(), ++dimension) {
    if (llvm::is_contained(cx.options.layouts.stridedInputs, fmt::format("{}:{}", name, dimension))) unit = dimension;
  }
  return item->kind == Type::Kind::Scalar ? unit : std::nullopt;
}

Value stridedInput(Context& cx, Scope& scope, const ast::Input& input, const Type& type, size_t unit) {
  const Type layout = stridedLayoutOf(type);
  cx.module.inputs.push_back({input.name.text, portType(cx, layout)});
  const Value items = loadStrided(cx, inputLeaves(cx, cx.module.inputs.size() - 1, layout), unit);
  const Value value = convert(cx, items, withoutLengths(type));
  bindLengths(cx, scope, value, type);
  return conform(cx, value, resolveType(cx, scope, input.type), input.name.text);
}

Value storedInput(Context& cx, Scope& scope, const ast::Input& input, const Type& layout) {
  const std::string& name = input.name.text;
  const auto index = static_cast<uint32_t>(cx.module.inputs.size());
  const bool isLarge = layout.isArray() && std::ranges::count(cx.options.largeInputs, name) > 0;
  const bool hasDefault = input.fallback && !isLarge && !hasCodes(cx, name);
  cx.module.inputs.push_back({name, portType(cx, layout), hasDefault, isLarge});

  ir::Values leaves = inputLeaves(cx, index, layout);
  if (hasDefault) {
    const ir::Value supplied = cx.builder.emit(ir::Supplied{index})[0];
    leaves = cx.builder.branch(
        supplied, [&] { return leaves; }, [&] { return storedDefault(cx, scope, *input.fallback, layout); });
  }
  const Value value = load(cx, withoutLengths(layout), leaves);
  if (!hasLengths(layout)) return value;
  bindLengths(cx, scope, value, layout);
  const Type declared = resolveType(cx, scope, input.type);
  cx.module.inputs[index].type = toRuntime(layoutOfInput(cx, name, declared));
  return loadShaped(cx, requireLengths(cx, value, withCodes(cx, name, declared), name), leaves);
}

}  // namespace

ir::Output addOutput(Context& cx, std::string name, const Value& value, const Type* declared) {
  const Type layout = layoutOfOutput(cx, value, declared, cx.options.layouts.evenOutputs && !name.empty());
  cx.module.outputs.push_back({std::move(name), portType(cx, withoutFillers(layout))});
  return {static_cast<uint32_t>(cx.module.outputs.size() - 1), store(cx, value, layout)};
}

void declareInput(Context& cx, Scope& scope, const ast::Input& input) {
  const std::string& name = input.name.text;
  requireNewName(cx, "input", input.name);
  const Type type = resolveType(cx, scope, input.type, Lengths::OnlySpelled);
  const std::optional<size_t> unit = unitDimensionOf(cx, name, type);
  const Value value = unit ? stridedInput(cx, scope, input, type, *unit)
                           : decoded(cx, name, storedInput(cx, scope, input, layoutOfInput(cx, name, type)), type);
  cx.note(input.name.range, value);
  scope.bind(name, Binding::Kind::Constant, withFillers(cx, value, type));
}

ir::Output declareOutput(Context& cx, Scope& scope, const ast::Output& output) {
  requireNewName(cx, "output", output.name);
  const std::optional<Type> type = output.type ? std::optional(resolveType(cx, scope, *output.type)) : std::nullopt;
  const Value value = type ? evaluateAs(cx, scope, output.value, *type) : evaluate(cx, scope, output.value);
  const Value closed = settle(cx, value);
  cx.note(output.name.range, closed);
  ir::Output node = addOutput(cx, output.name.text, closed, type ? &*type : nullptr);
  // Like a `let`, the name leaves a literal open.
  const bool holdsArray = arrayDepth(value.type()) > 0;
  scope.bind(output.name.text, Binding::Kind::Constant,
             holdsArray ? loadShaped(cx, shapeOf(cx, closed), node.leaves) : value);
  return node;
}

void print(Context& cx, const Value& value) {
  cx.builder.emit(addOutput(cx, "", cx.preview ? cx.preview(cx, value) : settle(cx, value)));
}

}  // namespace pipec::checker
