// A sort in each row becomes one sort that keeps the rows apart, and reads their items where they are.
#include "compiler/passes/lift/SortEachRow.h"

#include <algorithm>
#include <utility>

#include "compiler/passes/lift/Lifted.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

/// A sort's kernel repeats the code of an item many times, so costlier items are better stored first.
constexpr int64_t kMaxReadCost = 64;

/// Whether the pass does no more than store a cheap item at each position.
bool storesCheapView(const Module& module, const Pass& pass) {
  const Effects effects = effectsOf(pass.body.body);
  const auto isPlain = [&](const Stmt* stmt) {
    const auto* store = stmt->as<Store>();
    if (!store) return !stmt->positional;
    return !store->pinned && !store->into && store->index == pass.body.params[0] &&
           module.constantOf(store->guard).value_or(0) != 0;
  };
  return !effects.passes && !effects.loops && costOf(pass.body.body) <= kMaxReadCost &&
         std::ranges::all_of(pass.body.body, isPlain);
}

class ViewSorter : public Rewriter {
 public:
  using Rewriter::Rewriter;

 protected:
  Values rewrite(const Stmt& stmt) override {
    const bool outer = std::exchange(mayBeLifted_, mayBeLifted_ && stmt.is<If>());
    Node node = copy(stmt);
    mayBeLifted_ = outer;
    if (auto* sort = std::get_if<Sort>(&node); sort && mayBeLifted_) {
      for (size_t i = 0; i < sort->columns.size(); ++i) {
        // A buffer from outside the row is not mapped, and all rows share it.
        if (sort->columns[i] != stmt.as<Sort>()->columns[i]) sort->columns[i] = unstored(sort->columns[i]);
      }
    }
    return b_.emit(std::move(node));
  }

 private:
  Value unstored(Value buffer) {
    const auto* pass = m_.definedBy<Pass>(buffer);
    if (!pass || !storesCheapView(m_, *pass)) return buffer;
    Region body = pass->body;
    std::erase_if(body.body, [](const Stmt* stmt) { return stmt->positional; });
    body.results = {m_.definedBy<Store>(m_.originOf(buffer))->item};
    return b_.map(pass->length, [&](Value index) { return ir::apply(b_, body, {index}); })[0];
  }

  bool mayBeLifted_ = true;
};

}  // namespace

Region withViewsSorted(Builder& builder, const Region& body) {
  return builder.overPositions([&](Value row) { return ViewSorter(builder).apply(body, {row}); });
}

Replacement sortEachRow(const Layout& layout, const Stmt& stmt) {
  Builder& b = layout.code().builder();
  const Sort& sort = *stmt.as<Sort>();
  const Captures captures = layout.code().capture(stmt.inputs);
  const Value offsets = layout.offsets();
  const Type index{Scalar::I64};

  Sort::Rows rows{layout.code().rows(), layout.shape().longest};
  rows.start = b.region({index}, [&](const Values& row) { return Values{ViewReader(b).read(offsets, row[0])}; });
  rows.item = b.region({index, index}, [&](const Values& place) {
    ViewReader row(b);
    captures.bindIn(row, b, place[0]);
    Values fields;
    for (const Value column : sort.columns) fields.push_back(row.read(row.mapped(column), place[1]));
    return fields;
  });
  std::vector<Type> params = b.module().typesOf(sort.order.params);
  params.push_back(index);
  Region order = b.region(params, [&](const Values& arguments) {
    ViewReader row(b);
    captures.bindIn(row, b, arguments.back());
    return row.apply(sort.order, arguments);
  });
  const Values sorted = b.emit(Sort{sort.by, layout.shape().total, {}, std::move(order), std::move(rows)});

  return [=](ViewReader& row) {
    layout.adoptLength(row);
    Values parts;
    for (const Value buffer : sorted) parts.push_back(layout.partOf(row, buffer));
    return parts;
  };
}

}  // namespace pipec::passes::lift
