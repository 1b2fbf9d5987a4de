#include "compiler/check/eval/Params.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

#include "compiler/check/eval/Arrays.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/Expression.h"
#include "compiler/check/eval/Names.h"
#include "compiler/syntax/Parser.h"

namespace pipec::checker {
namespace {

std::pair<std::string_view, std::string_view> nameAndValueOf(std::string_view replacement) {
  const size_t equals = replacement.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw std::invalid_argument(fmt::format("-D: expected name=value, found `{}`", replacement));
  }
  return {replacement.substr(0, equals), replacement.substr(equals + 1)};
}

/// Whether no input has any part in it.
bool isConstant(const Context& cx, const Value& value) {
  std::set<ir::Value> seen;
  for (ir::Values unread = flatten(value); !unread.empty();) {
    const ir::Value leaf = unread.pop_back_val();
    const ir::Stmt* source = cx.module.definitionOf(leaf);
    if (!source || !seen.insert(leaf).second) continue;
    if (ir::inputOf(*source)) return false;
    limits::spend(limits::cost::kObject);
    unread.append(source->inputs);
  }
  return true;
}

}  // namespace

void Params::declare(Scope& scope, const ast::Param& param) {
  const std::string& name = param.name.text;
  names_.insert(name);
  Value value = valueOf(scope, param);
  if (!isConstant(cx_, value)) cx_.fail(kVaryingParam, name);
  const auto isOwn = [&](const std::string& given) { return nameAndValueOf(given).first == name; };
  const auto& all = cx_.options.params;
  if (const auto last = std::find_if(all.rbegin(), all.rend(), isOwn); last != all.rend()) {
    try {
      value = replaced(scope, param, value, nameAndValueOf(*last).second);
    } catch (const CompileError& error) {
      throw std::invalid_argument(
          fmt::format("param `{}` cannot be `{}`: {}", name, nameAndValueOf(*last).second, error.message()));
    }
  }
  cx_.note(param.name.range, value);
  scope.bind(name, param.value ? Binding::Kind::Constant : Binding::Kind::Type, value);
}

Value Params::valueOf(Scope& scope, const ast::Param& param) {
  if (!param.value) return share({param.name.text, resolveType(cx_, scope, param.type.value())});
  const Value value = param.type ? evaluateAs(cx_, scope, *param.value, resolveType(cx_, scope, *param.type))
                                 : evaluate(cx_, scope, *param.value);
  requireData(cx_, value.type());
  return value;
}

Value Params::replaced(Scope& scope, const ast::Param& param, const Value& original, std::string_view text) {
  Replacement& own = replacements_.emplace_back();
  const Type type = original.type();
  // Text is taken as it stands, since a shell would take its quotes away.
  if (type.text) return textArray(cx_, own.source.text = text);
  // So is a date, which would otherwise be a subtraction.
  if (type.isTime() && text.find('(') == std::string_view::npos)
    return cast(cx_, textArray(cx_, own.source.text = text), type.time);

  own.source = {"-D", fmt::format("param {}{} = {}", param.name.text, param.value ? "" : ": type", text)};
  own.statements = parse(own.source);
  if (own.statements.size() > 1) throw std::invalid_argument(fmt::format("-D: `{}` is more than one value", text));
  const auto& given = std::get<ast::Param>(own.statements[0].node);
  if (!param.value) return valueOf(scope, given);
  if (param.type) return evaluateAs(cx_, scope, given.value.value(), resolveType(cx_, scope, *param.type));
  const Value value = evaluate(cx_, scope, given.value.value(), &type);
  // A literal stays one, and is a float if either is.
  return type.isLiteral() ? convert(cx_, value, requireCommonType(cx_, {original, value}))
                          : coerce(cx_, value, settled(type));
}

void Params::requireAllUsed() const {
  for (const std::string& given : cx_.options.params) {
    const std::string_view name = nameAndValueOf(given).first;
    if (names_.contains(name)) continue;
    throw std::invalid_argument(
        fmt::format("the script has no param `{}`, {}", name,
                    names_.empty() ? "nor any other" : fmt::format("only `{}`", fmt::join(names_, "`, `"))));
  }
}

}  // namespace pipec::checker
