#include "compiler/check/eval/KernelCall.h"

#include <algorithm>

#include "compiler/check/eval/Call.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/Expression.h"
#include "compiler/check/eval/Names.h"
#include "compiler/check/eval/Shapes.h"
#include "compiler/check/eval/Stored.h"

namespace pipec::checker {
namespace {

using ir::Op;
using Role = ir::Extern::Role;

// CUDA's limits.
constexpr int64_t kMostBlocks[] = {INT32_MAX, 65535, 65535};
constexpr int64_t kMostThreads[] = {1024, 1024, 64};
constexpr int64_t kMostSharedBytes = 227 << 10;

constexpr int64_t kUsualThreads = 256;

/// Null unless it is a number, or an array of them whose rows all have lengths.
const Type* itemOf(const Type& type) {
  const Type* item = type.isArray() ? &type.item() : &type;
  while (item->isArray() && item->hasLength()) item = &item->item();
  return item->kind == Type::Kind::Scalar ? item : nullptr;
}

ir::Values lengthsOf(Type type) {
  ir::Values lengths;
  for (const Level& level : levelsOf(type)) lengths.push_back(level.array.length);
  return lengths;
}

}  // namespace

Role KernelCall::Argument::role() const {
  if (syntax->isOutput) return value.isNothing() ? Role::Output : Role::Updated;
  return type.isArray() ? Role::Input : Role::Scalar;
}

KernelCall::KernelCall(Context& cx, Scope& scope, const ast::ExternDeclaration& syntax)
    : cx_(cx), scope_(scope), arguments_(syntax.parameters.size()) {
  // A length often comes before its array, so the caller's arguments go first.
  for (const bool arePassed : {true, false}) {
    for (const auto [argument, parameter] : llvm::zip_equal(arguments_, syntax.parameters)) {
      if (parameter.isPassed() == arePassed) argument = argumentFor(parameter);
    }
  }
  if (std::ranges::none_of(syntax.parameters, &ast::ExternParameter::isOutput)) cx.fail(kNoKernelOutput);
  const auto blame = cx.at(syntax.launch->range);
  readLaunch(std::get<ast::Record>(syntax.launch->node));
}

KernelCall::Argument KernelCall::argumentFor(const ast::ExternParameter& parameter) {
  const auto blame = cx_.at(parameter.type.range);
  const std::string& name = parameter.name.text;
  const Type spelled = resolveType(cx_, scope_, parameter.type, Lengths::OnlySpelled);
  if (!itemOf(spelled)) cx_.fail(kKernelType, spelled);
  if (!parameter.isPassed() && !parameter.value) {
    Type type = resolveType(cx_, scope_, parameter.type);
    if (llvm::is_contained(lengthsOf(type), ir::Value{})) cx_.fail(kKernelType, spelled);
    return {&parameter, std::move(type), {}};
  }
  const Type plain = withoutLengths(spelled);
  Value value = parameter.value ? narrowed(evaluate(cx_, scope_, *parameter.value, &plain), plain, name)
                                : scope_.find(name)->value;
  value = coerce(cx_, value, plain);
  bindLengths(cx_, scope_, value, spelled);
  Type type = requireLengths(cx_, value, resolveType(cx_, scope_, parameter.type));
  value = conform(cx_, value, type);
  if (type.isArray() && !type.hasLength()) {
    type.spelledLength = rt::kAnyLength;
    type.length = value.get<Array>().length;
  }
  cx_.note(parameter.name.range, scope_.bind(name, Binding::Kind::Constant, value).value);
  return {&parameter, std::move(type), value};
}

/// Kernels often take a length as an `int`.
Value KernelCall::narrowed(const Value& value, const Type& type, std::string_view name) {
  if (!value.type().is(Scalar::I64) || type.kind != Type::Kind::Scalar || !isInteger(type.scalar)) return value;
  ir::Builder& b = cx_.builder;
  const ir::Value wide = value.get<Typed>().value;
  const ir::Value narrow = b.cast(type.scalar, wide);
  const ir::Value fits = type.is(Scalar::U64) ? b.compute(Op::Le, {b.integer(0), wide})
                                              : b.compute(Op::Eq, {b.cast(Scalar::I64, narrow), wide});
  cx_.check(fits, fmt::format("`{}` is {{}}, which does not fit `{}`", name, type), {wide});
  return cx_.typed(narrow);
}

void KernelCall::readLaunch(const ast::Record& launch) {
  ir::Builder& b = cx_.builder;
  launch_.block = {b.integer(kUsualThreads), b.integer(1), b.integer(1)};
  launch_.shared = b.integer(0);
  const auto constant = [&](ir::Value value, std::string_view name) {
    const std::optional<Word> word = cx_.module.constantOf(value);
    if (!word) cx_.fail(kVaryingLaunch, name);
    return static_cast<int64_t>(*word);
  };
  for (const auto [field, expr] : llvm::zip_equal(launch.names, launch.values)) {
    const auto blame = cx_.at(expr.range);
    const std::string& name = field.text;
    const Value value = evaluate(cx_, scope_, expr);
    if (name == "grid") {
      launch_.grid = extentsOf(value, name, kMostBlocks);
    } else if (name == "block") {
      launch_.block = extentsOf(value, name, kMostThreads);
      Word threads = 1;
      for (const ir::Value extent : launch_.block) threads *= constant(extent, name);
      if (threads < 1 || threads > kMostThreads[0]) cx_.fail(kBlockSize, kMostThreads[0]);
    } else if (name == "shared") {
      const ir::Value bytes = callLibrary(cx_, "_as_index", {value}).get<Typed>().value;
      launch_.shared =
          sizeOf(value, name, cx_.module.constantOf(bytes) ? kMostSharedBytes : ir::Launch::kMostVaryingBytes);
    } else if (name == "fills") {
      launch_.fills = constant(requireBool(cx_, value), name) != 0;
    } else {
      cx_.fail(kLaunchFields);
    }
  }
  if (launch_.grid.empty()) cx_.fail(kLaunchFields);
}

ir::Values KernelCall::extentsOf(const Value& value, std::string_view name, std::span<const int64_t> most) {
  const Values given = value.as<Fields>() ? value.get<Fields>().values : Values{value};
  if (given.size() > most.size()) cx_.fail(kWrongKind, "one to three sizes", value.type());
  ir::Values extents(most.size(), cx_.builder.integer(1));
  for (size_t i = 0; i < given.size(); ++i) extents[i] = sizeOf(given[i], name, most[i]);
  return extents;
}

ir::Value KernelCall::sizeOf(const Value& value, std::string_view name, int64_t most) {
  ir::Builder& b = cx_.builder;
  const ir::Value size = callLibrary(cx_, "_as_index", {value}).get<Typed>().value;
  cx_.check(b.compute(Op::And, {b.compute(Op::Le, {b.integer(0), size}), b.compute(Op::Le, {size, b.integer(most)})}),
            fmt::format("`{}` is {{}}, but must be from 0 to {}", name, most), {size});
  return size;
}

std::vector<ir::Extern::Parameter> KernelCall::parameters() const {
  std::vector<ir::Extern::Parameter> parameters;
  for (const Argument& argument : arguments_)
    parameters.push_back({argument.syntax->name.text, toRuntime(*itemOf(argument.type)), argument.role()});
  return parameters;
}

Type KernelCall::resultType() const {
  Type record{Type::Kind::Record};
  for (const Argument& argument : arguments_) {
    if (!argument.syntax->isOutput) continue;
    record.names.push_back(argument.syntax->name.text);
    record.parts.push_back(argument.type);
  }
  return record.parts.size() == 1 ? record.parts.front() : record;
}

ir::Value KernelCall::operandOf(const Argument& argument) const {
  ir::Builder& b = cx_.builder;
  if (argument.role() == Role::Scalar) return flatten(argument.value)[0];
  if (argument.role() != Role::Output) {
    if (argument.type.isArray()) return store(cx_, argument.value, argument.type).back();
    return store(cx_, callLibrary(cx_, "repeat", {argument.value, Literal::ofInteger(1)})).back();
  }
  ir::Value count = b.integer(1);
  for (const ir::Value length : lengthsOf(argument.type)) {
    const ir::Value most = b.compute(Op::FloorDiv, {b.integer(INT64_MAX), b.compute(Op::Max, {count, b.integer(1)})});
    cx_.check(b.compute(Op::And, {b.compute(Op::Le, {b.integer(0), length}), b.compute(Op::Le, {length, most})}),
              fmt::format("`{}` cannot have a length of {{}}", argument.syntax->name.text), {length});
    count = b.compute(Op::Mul, {count, length});
  }
  return count;
}

Value KernelCall::emit(const ir::ExternPtr& callee) const {
  ir::Launch launch = launch_;
  launch.callee = callee;
  for (const Argument& argument : arguments_) {
    launch.arguments.push_back(operandOf(argument));
    if (argument.syntax->isOutput) launch.results.push_back(itemOf(argument.type)->scalar);
  }
  const ir::Values buffers = cx_.builder.emit(std::move(launch));
  Fields outputs;
  for (const Argument& argument : arguments_) {
    if (!argument.syntax->isOutput) continue;
    const ir::Value buffer = buffers[outputs.values.size()];
    const Type& type = argument.type;
    outputs.names.push_back(argument.syntax->name.text);
    outputs.values.push_back(type.isArray()
                                 ? loadShaped(cx_, type, ir::join(lengthsOf(type), {buffer}))
                                 : unflatten(type, ir::Values{cx_.builder.at(buffer, cx_.builder.integer(0))}));
  }
  return outputs.values.size() == 1 ? outputs.values.front() : Value(std::move(outputs));
}

}  // namespace pipec::checker
