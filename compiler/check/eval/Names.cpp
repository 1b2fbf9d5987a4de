#include "compiler/check/eval/Names.h"

#include <limits>
#include <numbers>

#include "compiler/check/eval/Call.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/ErrorLog.h"
#include "compiler/check/eval/Expression.h"
#include "compiler/check/eval/Fillers.h"
#include "compiler/check/eval/Suggestions.h"
#include "compiler/limits/Limits.h"

namespace pipec::checker {
namespace {

std::optional<double> constantNamed(std::string_view name) {
  if (name == "inf") return std::numeric_limits<double>::infinity();
  if (name == "nan") return std::numeric_limits<double>::quiet_NaN();
  if (name == "pi") return std::numbers::pi;
  return std::nullopt;
}

std::optional<Type> typeNamed(std::string_view name) {
  if (const auto scalar = scalarNamed(name)) return Type::of(*scalar);
  if (const Time time = timeNamed(name); time != Time::None) return Type::of(time);
  return name == "str" ? std::optional(Type::str()) : std::nullopt;
}

FunctionPtr makeProvided(const Context& cx, std::string_view name, bool forScript) {
  if (forScript && name.starts_with('_')) return nullptr;
  if (const Intrinsic* intrinsic = cx.findIntrinsic(name)) return share({name, intrinsic, nullptr, forScript});
  FunctionPtr overloads;
  for (const LibraryFunction& overload : cx.library.overloadsOf(name)) {
    overloads = share({name, &overload, overloads, forScript});
  }
  const std::optional<Type> type = typeNamed(name);
  return type ? share({name, *type, overloads, forScript && type->isTime()}) : overloads;
}

FunctionPtr findProvided(const Context& cx, std::string_view name, bool forScript) {
  const auto [entry, isNew] = cx.provided[forScript ? 1 : 0].try_emplace(name);
  if (isNew) entry->second = makeProvided(cx, entry->first(), forScript);
  return entry->second;
}

Type resolveName(const Context& cx, const Scope& scope, std::string_view name) {
  const Binding* binding = scope.find(name);
  requireIntact(binding);
  if (binding && binding->type) return std::get<Type>(binding->type->body);
  std::optional<Type> type = typeNamed(name);
  if (!type) failOnType(cx, name);
  return *std::move(type);
}

void resolveLength(Context& cx, const Scope& scope, const ast::Expr& syntax, Lengths lengths, Type& array) {
  const auto* variable = std::get_if<ast::Variable>(&syntax.node);
  array.spelledLength = variable ? variable->name : rt::kAnyLength;
  if (lengths == Lengths::OnlySpelled || (variable && variable->name == rt::kAnyLength)) return;
  const auto blame = cx.at(syntax.range);
  limits::spend(limits::cost::kObject, scope.bindings().size());
  Scope own = scope;  // What a length assigns ends with it.
  array.length = callLibrary(cx, "_as_index", {evaluate(cx, own, syntax)}).get<Typed>().value;
  const std::optional<Word> number = cx.module.constantOf(array.length);
  if (number && cx.module.boundsOf(array.length).isNatural()) array.spelledLength = std::to_string(*number);
}

}  // namespace

Value lookUpValue(const Context& cx, const Scope& scope, std::string_view name, const Source& from) {
  const Binding* binding = scope.find(name);
  requireIntact(binding);
  if (binding) return binding->value;
  if (const auto constant = constantNamed(name)) return Literal(*constant);
  if (FunctionPtr function = findProvided(cx, name, !from.library)) return function;
  if (!cx.calls.empty() && cx.calls.back() == name) cx.fail(kRecursion, name);
  failOnName(cx, name);
}

FunctionPtr findFunction(const Context& cx, const Scope& scope, std::string_view name, const Source& from) {
  const Binding* binding = scope.find(name);
  requireIntact(binding);
  return binding && binding->callable ? binding->callable : findProvided(cx, name, !from.library);
}

FunctionPtr libraryFunction(const Context& cx, std::string_view name) { return findProvided(cx, name, false); }

Type resolveType(Context& cx, const Scope& scope, const ast::TypeExpr& syntax, Lengths lengths) {
  using Kind = ast::TypeExpr::Kind;
  const auto blame = cx.at(syntax.range);
  if (syntax.kind == Kind::Named) return resolveName(cx, scope, syntax.name);
  limits::spend(limits::cost::kStep, syntax.parts.size());
  if (syntax.kind == Kind::Array) {
    Type item = resolveType(cx, scope, syntax.parts[0], lengths);
    if (arrayDepth(item) >= limits::kArrayDepth) cx.fail(kTypeTooDeep, "arrays", limits::kArrayDepth);
    Type array = Type::arrayOf(std::move(item));
    if (syntax.length) resolveLength(cx, scope, *syntax.length, lengths, array);
    return array;
  }
  Type type{syntax.kind == Kind::Tuple ? Type::Kind::Tuple : Type::Kind::Record};
  for (const ast::TypeExpr& part : syntax.parts) {
    Type& field = type.parts.emplace_back(resolveType(cx, scope, part, lengths));
    if (part.filler) field.filler = std::make_shared<rt::Filler>(resolveFiller(cx, scope, *part.filler, field));
  }
  for (const ast::Name& field : syntax.fields) type.names.push_back(field.text);
  requireFewFields(cx, type, limits::kTypeFields);
  return type;
}

Binding& bindOverload(const Context& cx, Scope& scope, Function function, const Source& from) {
  const std::string_view name = function.name;
  function.earlier = findFunction(cx, scope, name, from);
  return scope.bind(name, Binding::Kind::Function, share(std::move(function)));
}

void destructure(Context& cx, const ast::Pattern& pattern, const Value& value,
                 const std::function<void(const ast::Pattern&, const Value&)>& visit) {
  if (pattern.parts.empty()) {
    if (pattern.name != "_") visit(pattern, value);
    return;
  }
  const auto* tuple = value.as<Fields>();
  if (!tuple || !tuple->names.empty() || tuple->values.size() != pattern.parts.size()) {
    const auto blame = cx.at(pattern.range);
    cx.fail(kPatternMismatch, pattern.parts.size(), value.type());
  }
  for (size_t i = 0; i < pattern.parts.size(); ++i) destructure(cx, pattern.parts[i], tuple->values[i], visit);
}

void bindPattern(Context& cx, Scope& scope, const ast::Pattern& pattern, const Value& value, Binding::Kind kind) {
  destructure(cx, pattern, value, [&](const ast::Pattern& name, const Value& part) {
    cx.note(name.range, scope.bind(name.name, kind, part).value);
  });
}

}  // namespace pipec::checker
