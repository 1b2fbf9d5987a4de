// All items are sorted together, each with its row as one more field that decides first. Rows then keep their places.
#include "compiler/passes/lift/Lifted.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

/// The fields of an item, and then its row.
using Tagged = std::span<const Value>;

Values fieldsOf(Tagged item) { return {item.begin(), item.end() - 1}; }

class RowSorter {
 public:
  RowSorter(const Layout& layout, const Stmt& stmt)
      : b_(layout.code().builder()),
        sort_(*stmt.as<Sort>()),
        total_(layout.shape().total),
        captures_(layout.code().capture(stmt.inputs)),
        columns_(layout.gather(sort_.columns)) {
    columns_.push_back(layout.pass({}, [&](const Item& item) { return storeAt(b_, item.position, {item.row}); })[0]);
    for (const Value column : columns_) fields_.push_back({b_.module().scalarOf(column)});
  }

  /// The second sort is stable, so each row stays in the order that the first gave it.
  Values byKey() const {
    const Region key = b_.region(fields_, [&](const Values& item) { return order(item.back(), fieldsOf(item)); });
    const Region row =
        b_.region(fields_, [&](const Values& item) { return Values{b_.cast(Scalar::U64, item.back())}; });
    return b_.emit(Sort{Sort::By::Key, total_, b_.emit(Sort{Sort::By::Key, total_, columns_, key}), row});
  }

  Values byComparison() const {
    std::vector<Type> pair = fields_;
    pair.insert(pair.end(), fields_.begin(), fields_.end());
    const Region less = b_.region(pair, [&](const Values& params) {
      const Tagged left = Tagged(params).first(fields_.size());
      const Tagged right = Tagged(params).last(fields_.size());
      return b_.branch(
          b_.compute(Op::Eq, {left.back(), right.back()}),
          [&] { return order(left.back(), join(fieldsOf(left), fieldsOf(right))); },
          [&] { return Values{b_.compute(Op::Lt, {left.back(), right.back()})}; });
    });
    return b_.emit(Sort{Sort::By::Comparison, total_, columns_, less});
  }

 private:
  Values order(Value row, const Values& fields) const {
    ViewReader scope(b_);
    captures_.bindIn(scope, b_, row);
    return scope.apply(sort_.order, fields);
  }

  Builder& b_;
  const Sort& sort_;
  Value total_;
  Captures captures_;
  Values columns_;
  std::vector<Type> fields_;
};

}  // namespace

Replacement sortEachRow(const Layout& layout, const Stmt& sort) {
  const RowSorter sorter(layout, sort);
  const Values sorted = fieldsOf(sort.as<Sort>()->by == Sort::By::Key ? sorter.byKey() : sorter.byComparison());
  return [=](ViewReader& row) {
    layout.adoptLength(row);
    Values parts;
    for (const Value buffer : sorted) parts.push_back(layout.partOf(row, buffer));
    return parts;
  };
}

}  // namespace pipec::passes::lift
