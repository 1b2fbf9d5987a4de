#include "compiler/check/eval/Suggestions.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include "compiler/check/eval/Names.h"
#include "compiler/syntax/ForeignNames.h"
#include "compiler/syntax/Spelling.h"

namespace pipec::checker {
namespace {

using Words = std::vector<std::string_view>;

constexpr std::string_view kTypeNames[] = {"f32", "f64", "i32", "i64", "u8",   "u32",  "u64",  "str",
                                           "i8",  "i16", "u16", "f16", "bf16", "bool", "date", "timestamp"};
constexpr std::string_view kBuiltIns[] = {"zip", "true", "false", "inf", "nan", "pi"};

/// Innermost first. A function captures only the names that it spells correctly, so its callers' are searched too.
Words scriptNames(const Context& cx, bool typesOnly) {
  Words names;
  for (const Frame* frame = cx.frame; frame; frame = frame->caller) {
    for (const Binding& binding : frame->scope.bindings() | std::views::reverse) {
      if (!typesOnly || binding.type) names.push_back(binding.name);
    }
  }
  return names;
}

Words providedNames(const Context& cx) {
  Words names = cx.library.publicNames();
  names.insert(names.end(), std::begin(kBuiltIns), std::end(kBuiltIns));
  names.insert(names.end(), std::begin(kTypeNames), std::end(kTypeNames));
  return names;
}

/// A slip in one of the script's own names is the likeliest cause, and one in a provided name the least likely.
void failIfGuessable(const Context& cx, std::string_view sort, std::string_view name, const Words& own,
                     std::span<const std::string_view> provided) {
  if (const auto meant = closestSpelling(name, own)) cx.fail(kMisspeltName, sort, name, *meant);
  if (const auto spelling = counterpartOf(name)) cx.fail(kForeignName, sort, name, *spelling);
  if (const auto meant = closestSpelling(name, provided)) cx.fail(kMisspeltName, sort, name, *meant);
}

/// `a // note` parses as a division.
bool followsSlashes(Range name) {
  const std::string_view before = std::string_view(name.source->text).substr(0, name.begin);
  return before.substr(0, before.find_last_not_of(' ') + 1).ends_with("//");
}

/// How to do what a method or a module's function of that name does elsewhere.
std::optional<std::string> spellingOfCall(const Context& cx, std::string_view name) {
  if (const auto overloads = cx.library.overloadsOf(name); !overloads.empty() && !name.starts_with('_')) {
    return fmt::format("`{}`", usageOf(name, overloads.front().syntax()));
  }
  if (const auto spelling = counterpartOf(name)) return std::string(*spelling);
  const Words provided = providedNames(cx);
  if (std::ranges::count(provided, name) > 0) return fmt::format("`{}`", name);
  if (const auto meant = closestSpelling(name, provided)) return fmt::format("`{}`", *meant);
  return std::nullopt;
}

}  // namespace

void failOnName(const Context& cx, std::string_view name) {
  const Words own = scriptNames(cx, false);
  if (std::ranges::count(own, name) > 0) cx.fail(kLaterName, name);
  failIfGuessable(cx, "name", name, own, providedNames(cx));
  cx.fail(followsSlashes(cx.place.range) ? kNameAfterSlashes : kUnknownName, name);
}

void failOnAssignedName(const Context& cx, const Scope& scope, std::string_view name) {
  Words variables;
  for (const Binding& binding : scope.bindings()) {
    if (binding.kind == Binding::Kind::Variable) variables.push_back(binding.name);
  }
  if (const auto meant = closestSpelling(name, variables)) cx.fail(kMisspeltName, "name", name, *meant);
  cx.fail(kUndeclaredName, name);
}

void failOnType(const Context& cx, std::string_view name) {
  failIfGuessable(cx, "type", name, scriptNames(cx, true), kTypeNames);
  cx.fail(kUnknownType, name);
}

void failOnField(const Context& cx, const Type& type, std::string_view name) {
  const Type* owner = &type;
  while (owner->isArray()) owner = &owner->item();
  const Words fields(owner->names.begin(), owner->names.end());
  if (const auto meant = closestSpelling(name, fields)) cx.fail(kMisspeltField, type, name, *meant);
  // On a lone record or tuple, a missing field is likelier than a method.
  const auto spelling = type.hasFields() ? std::nullopt : spellingOfCall(cx, name);
  if (spelling && (fields.empty() || libraryFunction(cx, name) || counterpartOf(name))) {
    cx.fail(kMethod, type, name, *spelling);
  }
  cx.fail(kUnknownField, type, name);
}

std::string usageOf(std::string_view name, const ast::Function& syntax) {
  Words parameters;
  for (const ast::Parameter& parameter : syntax.parameters) parameters.push_back(parameter.pattern.name);
  return fmt::format("{}({})", name, fmt::join(parameters, ", "));
}

void requireNoPrefix(const Context& cx, const Scope& scope, const ast::Field& field) {
  const auto* prefix = std::get_if<ast::Variable>(&field.object->node);
  if (!prefix || scope.find(prefix->name) || !isForeignPrefix(prefix->name)) return;
  const std::string spelling = spellingOfCall(cx, field.name.text).value_or("the library's names without a prefix");
  cx.fail(kForeignName, "name", fmt::format("{}.{}", prefix->name, field.name.text), spelling);
}

}  // namespace pipec::checker
