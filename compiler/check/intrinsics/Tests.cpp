#include "compiler/check/intrinsics/Tests.h"

#include <algorithm>

#include "compiler/check/eval/Call.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/Function.h"
#include "compiler/check/intrinsics/Rounding.h"

namespace pipec::checker {
namespace {

/// Appends a value as a script would print it, but an array only by its length.
void describe(const Value& value, std::string& message, ir::Values& holes) {
  if (const auto* text = value.as<Message>()) {
    message += text->text;
  } else if (const auto* array = value.as<Array>()) {
    message += array->type.text ? "<text of length {}>" : "<array of length {}>";
    holes.push_back(array->length);
  } else if (const auto* pieces = value.as<Fields>(); pieces && pieces->values.front().as<Message>()) {
    for (const Value& piece : pieces->values) describe(piece, message, holes);
  } else if (const auto* fields = value.as<Fields>()) {
    const bool isTuple = fields->names.empty();
    message += isTuple ? '(' : '{';
    for (size_t i = 0; i < fields->values.size(); ++i) {
      if (i > 0) message += ", ";
      if (!isTuple) message += fields->names[i] + ": ";
      describe(fields->values[i], message, holes);
    }
    message += isTuple ? ')' : '}';
  } else {
    message += "{}";
    holes.push_back(value.get<Typed>().value);
  }
}

}  // namespace

Value withTest(Context& cx, const Values& x) {
  if (!cx.options.debug || cx.guessing) return x[0];
  // The operator's own stages were tested where the script called it.
  const llvm::SaveAndRestore outermost(cx.options.debug, false);
  ir::Region test = cx.builder.region([&] {
    call(cx, x[1], {});
    return ir::Values{};
  });
  if (ir::effectsOf(test.body).passes) cx.builder.emit(ir::DebugTest{std::move(test)});
  return x[0];
}

Value isKnownAssociative(Context& /*cx*/, const Values& x) {
  using enum ast::BinaryOp;
  const Function& op = *x[0].get<FunctionPtr>();
  if (const auto* bare = std::get_if<ast::BinaryOp>(&op.body)) {
    constexpr ast::BinaryOp kAssociative[] = {Add, Mul, BitAnd, BitOr, BitXor, And, Or};
    return Static{std::ranges::count(kAssociative, *bare) > 0};
  }
  return Static{std::holds_alternative<const LibraryFunction*>(op.body) && (op.name == "min" || op.name == "max")};
}

Value differ(Context& cx, const Values& x) {
  ir::Builder& b = cx.builder;
  Type pair;
  const ir::Region code = b.region([&] {
    const Value results = call(cx, x[1], {});
    pair = results.type();
    return flatten(results);
  });
  auto [results, differs] = compareBeyondRounding(b, code);
  for (const ir::Value leaf : flatten(x[0])) {
    differs = b.compute(ir::Op::And, {differs, b.compute(ir::Op::Eq, {leaf, leaf})});
  }
  return Fields{{unflatten(pair, results), cx.typed(differs)}};
}

Value refute(Context& cx, const Values& x) {
  std::string message = fmt::format("--debug: in `{}`: ", cx.place.stage);
  ir::Values holes;
  for (const Value& piece : std::span(x).subspan(1)) describe(piece, message, holes);
  const auto unnamed = cx.at(cx.place.range);
  cx.check(cx.builder.negation(requireBool(cx, x[0])), message, holes, rt::Fault::Finding);
  return {};
}

}  // namespace pipec::checker
