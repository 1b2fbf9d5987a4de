#include "compiler/passes/lift/StoredView.h"

#include <algorithm>

#include "compiler/passes/Failures.h"
#include "compiler/passes/Work.h"

namespace pipec::passes::lift {

using namespace ir;

Values storeEach(Builder& builder, const Map& map, const TopLevel* top) {
  const Region body =
      builder.overPositions([&](Value position) { return builder.store(position, itemsOf(builder, map, position)); });
  return builder.emit(Pass{map.length, top ? top->lift(map.length, body) : body});
}

Values storedView(Builder& builder, const Map& map, Value condition, bool whole, const Fill& fill) {
  const Failures failures(builder, map.body.body);
  const bool defers = !whole && effectsOf(map.body.body).fails && failures.canBeCaught();
  Map stored{builder.select(condition, map.length, builder.integer(0)), map.body, map.once};
  Values failure, varying;
  if (defers) {
    stored.body = builder.overPositions([&](Value position) {
      Failures::Outcome outcome = failures.apply(map.body, {position});
      failure = std::move(outcome.failure);
      return outcome.results;
    });
    varying = withoutInvariants(builder, stored.body, failure);
    stored.body.results.append(varying);
  }
  const Values buffers = fill(stored);
  const Values columns(buffers.begin(), buffers.end() - std::ssize(varying));
  if (!defers && builder.module().constantOf(condition)) return columns;

  const auto load = [&](Value index) {
    Values own = failure;
    for (const auto [field, buffer] : llvm::zip(varying, llvm::drop_begin(buffers, columns.size())))
      std::ranges::replace(own, field, builder.at(buffer, index));
    if (defers) failures.report(own);
    return builder.at(columns, index);
  };
  return builder.map(map.length, [&](Value index) {
    return builder.branch(condition, [&] { return load(index); }, [&] { return itemsOf(builder, map, index); });
  });
}

Reloader::Reloader(Builder& builder, const Values& results, const Values& arrays, Value position)
    : ViewReader(builder), position_(position) {
  for (const auto [result, array] : llvm::zip_equal(results, arrays)) arrays_[result] = array;
}

Values Reloader::rewrite(const Stmt& stmt) {
  if (stmt.results.empty() || !arrays_.contains(stmt.results[0])) return ViewReader::rewrite(stmt);
  Values items;
  for (const Value result : stmt.results) items.push_back(read(arrays_.at(result), position_));
  return items;
}

}  // namespace pipec::passes::lift
