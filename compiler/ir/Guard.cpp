#include "compiler/ir/Guard.h"

#include <utility>

namespace pipec::ir {
namespace {

Values emitInBranch(Builder& b, Value guard, const Stmt& original, Node node) {
  const Values unspecified = b.module().zerosLike(original.results);
  return b.branch(guard, [&] { return b.emit(std::move(node)); }, [&] { return unspecified; });
}

}  // namespace

Values emitWhere(Builder& builder, Value guard, const Stmt& original, Node node) {
  if (auto* check = std::get_if<Check>(&node)) {
    check->condition = builder.compute(Op::Or, {builder.negation(guard), check->condition});
  } else if (auto* pass = std::get_if<Pass>(&node)) {
    pass->length = builder.select(guard, pass->length, builder.integer(0));
  } else if (auto* sort = std::get_if<Sort>(&node)) {
    sort->length = builder.select(guard, sort->length, builder.integer(0));
    if (sort->rows) sort->rows->count = builder.select(guard, sort->rows->count, builder.integer(0));
  } else if (auto* claim = std::get_if<Claim>(&node)) {
    for (Value* length : {&claim->length, &claim->slots}) *length = builder.select(guard, *length, builder.integer(0));
  } else if (Value* own = guardOf(node)) {
    *own = builder.compute(Op::And, {guard, *own});
  } else if (!original.effects.speculatable()) {
    return emitInBranch(builder, guard, original, std::move(node));
  }
  return builder.emit(std::move(node));
}

Values Guarded::rewrite(const Stmt& stmt) {
  if (sparse_ && (stmt.is<Load>() || (stmt.effects.loads && holds<Loop>({&stmt}))))
    return emitInBranch(b_, guard_, stmt, copy(stmt));
  return emitWhere(b_, guard_, stmt, copy(stmt));
}

Values Guarded::rewriteRegion(const Stmt& /*owner*/, const Region& region, const Values& params) {
  // The owner's guard covers its regions.
  const Value outer = std::exchange(guard_, b_.boolean(true));
  Values results = apply(region, params);
  guard_ = outer;
  return results;
}

}  // namespace pipec::ir
