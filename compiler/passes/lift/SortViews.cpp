// Spares the sorts in a row's code the storage on either side of them.
#include "compiler/passes/lift/Lifted.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "compiler/ir/Tuning.h"
#include "compiler/passes/Views.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

/// Whether the pass does no more than store a cheap item at each position.
bool storesCheapView(const Module& module, const Pass& pass) {
  const Effects effects = effectsOf(pass.body.body);
  const auto isPlain = [&](const Stmt* stmt) {
    const auto* store = stmt->as<Store>();
    if (!store) return !stmt->positional;
    return !store->pinned && !store->into && store->index == pass.body.params[0] &&
           module.constantOf(store->guard).value_or(0) != 0;
  };
  return !effects.passes && !effects.loops && costOf(pass.body.body) <= tuning::kMaxReadCost &&
         std::ranges::all_of(pass.body.body, isPlain);
}

/// Emits odd-even transposition, which is stable, for at most `bound` items. Each ends with its key, if it has one.
std::vector<Values> emitNetwork(Builder& b, const Sort& sort, int64_t bound) {
  const bool byKey = sort.by == Sort::By::Key;
  ViewReader reader(b);
  std::vector<Values> items(bound);
  for (int64_t i = 0; i < bound; ++i) {
    for (const Value column : sort.columns) items[i].push_back(reader.read(column, b.integer(i)));
    if (byKey) items[i].push_back(ir::apply(b, sort.order, items[i])[0]);
  }
  for (int64_t round = 0; round < bound; ++round) {
    for (int64_t i = round % 2; i + 1 < bound; i += 2) {
      const Values left = items[i];
      const Values right = items[i + 1];
      const Value less =
          byKey ? b.compute(Op::Lt, {right.back(), left.back()}) : ir::apply(b, sort.order, join(right, left))[0];
      const Value swaps = b.compute(Op::And, {less, b.compute(Op::Lt, {b.integer(i + 1), sort.length})});
      items[i] = b.select(swaps, right, left);
      items[i + 1] = b.select(swaps, left, right);
    }
  }
  return items;
}

class ViewSorter : public ViewReader {
 public:
  ViewSorter(Builder& builder, const Region& body)
      : ViewReader(builder), usedWhole_(body.results.begin(), body.results.end()) {
    walk(body.body, [&](const Stmt& stmt) {
      if (!stmt.is<Load>()) usedWhole_.insert(stmt.inputs.begin(), stmt.inputs.end());
    });
  }

 protected:
  Values rewrite(const Stmt& stmt) override {
    const bool outer = std::exchange(mayBeLifted_, mayBeLifted_ && stmt.is<If>());
    Values results = outer && stmt.is<Sort>() ? rewriteSort(stmt) : ViewReader::rewrite(stmt);
    mayBeLifted_ = outer;
    return results;
  }

 private:
  Values rewriteSort(const Stmt& stmt) {
    Sort sort = std::get<Sort>(copy(stmt));
    for (size_t i = 0; i < sort.columns.size(); ++i) {
      // A buffer from outside the row is not mapped, and all rows share it.
      if (sort.columns[i] != stmt.as<Sort>()->columns[i]) sort.columns[i] = unstored(sort.columns[i]);
    }
    const int64_t bound = std::max<int64_t>(m_.boundsOf(sort.length).most, 1);
    const bool isUsedWhole = std::ranges::any_of(stmt.results, [&](Value v) { return usedWhole_.contains(v); });
    if (bound > (isUsedWhole ? tuning::kMaxRepeatedNetwork : tuning::kMaxSharedNetwork) || !suitsNetwork(sort, bound))
      return b_.emit(std::move(sort));
    return b_.map(sort.length, [&](Value index) {
      const std::vector<Values> items = emitNetwork(b_, sort, bound);
      Values item = items[0];
      for (int64_t i = 1; i < bound; ++i) item = b_.select(b_.compute(Op::Eq, {index, b_.integer(i)}), items[i], item);
      item.resize(sort.columns.size());
      return item;
    });
  }

  /// A network also reads and compares items past the row's end.
  bool suitsNetwork(const Sort& sort, int64_t bound) const {
    const auto isHarmless = [&](Value column) {
      const auto* view = m_.definedBy<Map>(column);
      return view ? effectsOf(view->body.body).speculatable() : m_.typeOf(column).stored;
    };
    const int64_t comparison = sort.by == Sort::By::Key ? 3 : costOf(sort.order.body);
    const int64_t exchange = comparison + 1 + (2 * std::ssize(sort.columns));
    return effectsOf(sort.order.body).speculatable() && std::ranges::all_of(sort.columns, isHarmless) &&
           bound * (bound - 1) / 2 * exchange <= tuning::kMaxNetworkCost;
  }

  Value unstored(Value buffer) {
    const auto* pass = m_.definedBy<Pass>(buffer);
    if (!pass || !storesCheapView(m_, *pass)) return buffer;
    Region body = pass->body;
    std::erase_if(body.body, [](const Stmt* stmt) { return stmt->positional; });
    body.results = {m_.definedBy<Store>(m_.originOf(buffer))->item};
    return b_.map(pass->length, [&](Value index) { return ir::apply(b_, body, {index}); })[0];
  }

  std::unordered_set<Value> usedWhole_;
  bool mayBeLifted_ = true;
};

}  // namespace

Region withViewsSorted(Builder& builder, const Region& body) {
  return builder.overPositions([&](Value row) { return ViewSorter(builder, body).apply(body, {row}); });
}

}  // namespace pipec::passes::lift
