#include "compiler/check/eval/Fillers.h"

#include <algorithm>

#include "compiler/check/eval/Arrays.h"
#include "compiler/check/eval/Expression.h"

namespace pipec::checker {
namespace {

bool fillsFloats(const Type& type) {
  return (type.filler && isFloat(type.scalar)) || std::ranges::any_of(type.parts, fillsFloats);
}

}  // namespace

rt::Filler resolveFiller(Context& cx, const Scope& scope, const ast::Expr& syntax, const Type& field) {
  const auto blame = cx.at(syntax.range);
  limits::spend(limits::cost::kObject, scope.bindings().size());
  Scope own = scope;  // What it assigns ends with it.
  const Value value = evaluateAs(cx, own, syntax, withoutLengths(field));
  if (const auto* typed = value.as<Typed>()) {
    if (const std::optional<Word> word = cx.module.constantOf(typed->value)) return {*word};
  } else if (const auto* array = value.as<Array>(); array && !field.hasLength()) {
    if (field.text && array->spelling) return {.text = *array->spelling};
    if (cx.module.constantOf(array->length) == 0) return {};
  }
  cx.fail(kVaryingFiller);
}

Value withFillers(Context& cx, const Value& input, const Type& declared) {
  if (!fillsFloats(declared)) return input;
  if (const auto* array = input.as<Array>()) {
    return makeView(cx, array->length,
                    [&](ir::Value i) { return withFillers(cx, itemAt(cx, *array, i), declared.item()); });
  }
  if (const auto* real = input.as<Typed>()) {
    const ir::Value isPresent = cx.builder.compute(ir::Op::Eq, {real->value, real->value});
    return cx.typed(cx.builder.select(isPresent, real->value, cx.module.constant(real->type, declared.filler->word)));
  }
  Fields fields = input.get<Fields>();
  for (const auto [field, type] : llvm::zip(fields.values, declared.parts)) field = withFillers(cx, field, type);
  return fields;
}

}  // namespace pipec::checker
