#include "compiler/passes/Restart.h"

#include <llvm/ADT/ArrayRef.h>

#include "compiler/ir/Rewriter.h"

namespace pipec::passes {

using namespace ir;

// The state is whether it has started again, and what has been combined since.
States restartedAt(Builder& builder, const Combine& combine, Value isFirst) {
  const Values& identity = combine.initial;
  Combine restarting = combine;
  restarting.algebra = Algebra::Associative;
  restarting.items = builder.select(combine.guard, combine.items, identity);
  restarting.guard = builder.boolean(true);
  // A total that starts again at the heads of runs has that flag already.
  if (!combine.sums.empty() && combine.sums[0] == SumField::Head) {
    restarting.items[0] = builder.compute(Op::Or, {restarting.items[0], isFirst});
    const States states = statesOf(builder.emit(std::move(restarting)));
    return {builder.select(isFirst, identity, states.before), states.after};
  }

  const auto fieldsOf = [](llvm::ArrayRef<Value> state) { return Values(state.drop_front()); };
  restarting.initial = join({builder.boolean(false)}, identity);
  restarting.items = join({isFirst}, restarting.items);
  if (!combine.sums.empty()) restarting.sums.insert(restarting.sums.begin(), SumField::Head);
  const std::vector<Type> types = builder.module().typesOf(join(restarting.initial, restarting.initial));
  restarting.op = builder.operatorRegion(types, [&](llvm::ArrayRef<Value> params) {
    const llvm::ArrayRef<Value> left = params.take_front(params.size() / 2);
    const llvm::ArrayRef<Value> right = params.take_back(params.size() / 2);
    const Values fields = builder.branch(
        right[0], [&] { return fieldsOf(right); },
        [&] { return apply(builder, combine.op, join(fieldsOf(left), fieldsOf(right))); });
    return join({builder.compute(Op::Or, {left[0], right[0]})}, fields);
  });
  const States states = statesOf(builder.emit(std::move(restarting)));
  return {builder.select(isFirst, identity, fieldsOf(states.before)), fieldsOf(states.after)};
}

}  // namespace pipec::passes
