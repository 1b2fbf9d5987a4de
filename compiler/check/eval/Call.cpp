#include "compiler/check/eval/Call.h"

#include <fmt/ranges.h>

#include <limits>
#include <set>

#include "compiler/check/eval/Arrays.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/Expression.h"
#include "compiler/check/eval/Names.h"
#include "compiler/check/eval/Operators.h"
#include "compiler/check/eval/Suggestions.h"

namespace pipec::checker {
namespace {

/// A message shows only this many of the calls that led to it, the outermost ones.
constexpr size_t kMaxCallNotes = 4;

size_t arityOf(const Function& function) {
  return std::visit(ir::Overloaded{
                        [](const Closure& closure) { return closure.syntax->parameters.size(); },
                        [](const LibraryFunction* library) { return library->arity(); },
                        [](const Intrinsic* intrinsic) { return intrinsic->arity; },
                        [](ast::BinaryOp) { return size_t{2}; },
                        [](const Type& type) { return type.hasFields() ? type.parts.size() : 1; },
                    },
                    function.body);
}

bool isVariadic(const Function& function) {
  const auto* intrinsic = std::get_if<const Intrinsic*>(&function.body);
  return intrinsic && (*intrinsic)->variadic;
}

const Function* overloadFor(const Function& first, size_t count) {
  for (const Function* overload = &first; overload; overload = overload->earlier.get()) {
    limits::spend(limits::cost::kWord);
    if (count == arityOf(*overload) || (count > arityOf(*overload) && isVariadic(*overload))) return overload;
  }
  return nullptr;
}

bool matches(const ast::Pattern& pattern, const Type& type) {
  if (pattern.parts.empty()) return true;
  return type.kind == Type::Kind::Tuple && std::ranges::equal(pattern.parts, type.parts, matches);
}

/// Whether a function of one parameter declares nothing that rules the tuple out.
bool takesTuple(Context& cx, const Function& function, const Type& tuple) {
  if (const auto* library = std::get_if<const LibraryFunction*>(&function.body)) {
    return !(*library)->syntax().parameters[0].type;
  }
  if (const auto* type = std::get_if<Type>(&function.body)) return !type->isTime();
  const auto* closure = std::get_if<Closure>(&function.body);
  if (!closure) return true;
  const ast::Parameter& parameter = closure->syntax->parameters[0];
  if (parameter.type && !isAssignable(tuple, resolveType(cx, closure->captured, *parameter.type, Lengths::OnlySpelled)))
    return false;
  return matches(parameter.pattern, tuple);
}

[[noreturn]] void failOnCount(const Context& cx, const Function& first, size_t given) {
  if (!cx.calls.empty() && cx.calls.back() == first.name && cx.place.stage.empty()) cx.fail(kRecursion, first.name);
  std::set<size_t> counts;
  for (const Function* overload = &first; overload; overload = overload->earlier.get()) {
    counts.insert(arityOf(*overload));
  }
  const std::string takes = fmt::format("{}{} argument{}", fmt::join(counts, " or "),
                                        isVariadic(first) ? " or more" : "", counts == std::set<size_t>{1} ? "" : "s");
  cx.fail(kArgumentCount, first.name.empty() ? "the function" : fmt::format("`{}`", first.name), takes, given);
}

/// A float where the library counts or indexes has most likely come from `/`.
Value acceptInteger(const Context& cx, const Value& value) {
  const auto* typed = value.as<Typed>();
  const auto* literal = value.as<Literal>();
  if ((typed && isFloat(typed->type)) || (literal && !literal->whole())) cx.fail(kFloatForInteger, value.type());
  return requireInteger(cx, value);
}

/// Any integer as an `i64`. One too large for that is as good as the largest, for a count or a bound.
Value toIndex(Context& cx, const Value& value) {
  Value integer = acceptInteger(cx, value);
  if (integer.type().is(Scalar::U64)) {
    integer = extreme(cx, ir::Op::Min, integer, Literal::ofInteger(std::numeric_limits<int64_t>::max()));
  }
  return convert(cx, integer, Type::of(Scalar::I64));
}

/// Besides types, the library's parameters can ask for any `array`, `function` or `integer`, or for an `index`.
Value acceptArgument(Context& cx, const Scope& scope, const ast::TypeExpr& annotation, const Value& argument) {
  const std::string_view sort = annotation.range.source->library ? annotation.name : std::string_view();
  if (sort == "integer") return acceptInteger(cx, argument);
  if (sort == "index") return toIndex(cx, argument);
  if (sort == "array") {
    requireArray(cx, argument);
  } else if (sort == "function") {
    if (!argument.as<FunctionPtr>()) cx.fail(kNotAFunction, argument.type());
  } else {
    return coerce(cx, argument, resolveType(cx, scope, annotation));
  }
  return argument;
}

Value inlineBody(Context& cx, const ast::Function& syntax, Scope scope, const Values& arguments) {
  limits::spend(limits::cost::kObject, scope.bindings().size());
  const Frame frame{scope, cx.frame};
  const llvm::SaveAndRestore innermost(cx.frame, syntax.body->range.source->library ? cx.frame : &frame);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const ast::Parameter& parameter = syntax.parameters[i];
    const Value value = parameter.type ? acceptArgument(cx, scope, *parameter.type, arguments[i]) : arguments[i];
    bindPattern(cx, scope, parameter.pattern, value);
  }
  if (!syntax.result) return evaluate(cx, scope, *syntax.body);
  return evaluateAs(cx, scope, *syntax.body, resolveType(cx, scope, *syntax.result));
}

Value callClosure(Context& cx, std::string_view name, const Closure& closure, const Values& arguments) {
  if (name.empty()) return inlineBody(cx, *closure.syntax, closure.captured, arguments);
  cx.calls.push_back(name);
  try {
    Value result = inlineBody(cx, *closure.syntax, closure.captured, arguments);
    cx.calls.pop_back();
    return result;
  } catch (CompileError& error) {
    const Range site = cx.place.range;
    const bool blamesCall = error.range().source == site.source && error.range().begin == site.begin;
    if (!blamesCall && cx.calls.size() <= kMaxCallNotes) error.addNote(site, fmt::format("`{}` is called here", name));
    cx.calls.pop_back();
    throw;
  }
}

/// A library function that rejects an argument blames the script's call, and then shows what it takes.
Value callLibraryFunction(Context& cx, const Function& function, const ast::Function& syntax, const Values& arguments) {
  try {
    return inlineBody(cx, syntax, {}, arguments);
  } catch (CompileError& error) {
    const bool rejectsArgument = error.id() == kWrongKind.id || error.id() == kNotAFunction.id;
    if (function.isStage && rejectsArgument && error.message().starts_with(fmt::format("in `{}`", function.name))) {
      error.addNote({}, fmt::format("it is called as `{}`", usageOf(function.name, syntax)));
    }
    throw;
  }
}

/// `str(bytes)` also marks each row of bytes, as any cast goes item by item.
Value markAsText(Context& cx, const Value& value) {
  const auto* array = value.as<Array>();
  if (!array || !array->type.item().isArray()) return coerce(cx, value, Type::str());
  return makeView(cx, array->length, [&](ir::Value i) { return markAsText(cx, itemAt(cx, *array, i)); });
}

Value construct(Context& cx, const Type& type, const Values& arguments) {
  if (type.isTime()) return cast(cx, arguments[0], type.time);
  if (type.kind == Type::Kind::Scalar) return cast(cx, arguments[0], type.scalar);
  if (type.isArray()) return type.text ? markAsText(cx, arguments[0]) : coerce(cx, arguments[0], type);
  Fields fields{.names = type.names};
  for (size_t i = 0; i < arguments.size(); ++i) fields.values.push_back(coerce(cx, arguments[i], type.parts[i]));
  return fields;
}

Value invoke(Context& cx, const Function& function, const Values& arguments) {
  const llvm::SaveAndRestore stage(cx.place.stage, function.isStage ? function.name : cx.place.stage);
  return std::visit(ir::Overloaded{
                        [&](const Closure& closure) { return callClosure(cx, function.name, closure, arguments); },
                        [&](const LibraryFunction* library) {
                          return callLibraryFunction(cx, function, library->syntax(), arguments);
                        },
                        [&](const Intrinsic* intrinsic) { return intrinsic->run(cx, arguments); },
                        [&](ast::BinaryOp op) { return applyBinary(cx, op, arguments[0], arguments[1]); },
                        [&](const Type& type) { return construct(cx, type, arguments); },
                    },
                    function.body);
}

}  // namespace

Value call(Context& cx, const Value& callee, const Values& arguments) {
  if (!callee.as<FunctionPtr>()) cx.fail(kNotAFunction, callee.type());
  const Function& first = *callee.get<FunctionPtr>();
  const Function* overload = overloadFor(first, arguments.size());
  const auto* tuple = arguments.size() == 1 ? arguments[0].as<Fields>() : nullptr;
  if (tuple && tuple->names.empty()) {
    const Function* spread = overloadFor(first, tuple->values.size());
    if (spread && !(overload && takesTuple(cx, *overload, arguments[0].type()))) {
      return invoke(cx, *spread, tuple->values);
    }
  }
  if (!overload) failOnCount(cx, first, arguments.size());
  return invoke(cx, *overload, arguments);
}

Value callLibrary(Context& cx, std::string_view name, const Values& arguments) {
  return call(cx, libraryFunction(cx, name), arguments);
}

ParameterTypes parameterTypes(Context& cx, const Value& callee, size_t count) {
  ParameterTypes types(count);
  const Function* function = callee.as<FunctionPtr>() ? overloadFor(*callee.get<FunctionPtr>(), count) : nullptr;
  if (!function) return types;
  if (const auto* type = std::get_if<Type>(&function->body)) {
    if (type->hasFields()) std::ranges::copy(type->parts, types.begin());
    if (type->isArray()) types[0] = *type;
  } else if (const auto* closure = std::get_if<Closure>(&function->body)) {
    for (size_t i = 0; i < count; ++i) {
      const auto& annotation = closure->syntax->parameters[i].type;
      if (annotation) types[i] = resolveType(cx, closure->captured, *annotation, Lengths::OnlySpelled);
    }
  }
  return types;
}

}  // namespace pipec::checker
