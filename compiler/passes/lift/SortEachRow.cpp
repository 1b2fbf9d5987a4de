// In a short row, an item finds its place by counting those that precede it. Otherwise all items are sorted together,
// each with its row as one more field that decides first, so that rows keep their places.
#include "compiler/passes/lift/Lifted.h"
#include "compiler/passes/lift/Serial.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

/// Up to this length, comparing all pairs is faster than the passes of a radix sort.
constexpr int64_t kMaxCountedRow = 32;
constexpr Scalar kTag = Scalar::U32;
constexpr int64_t kMaxTaggedRows = int64_t{1} << 32;

/// The fields of an item, and then its row.
using Tagged = std::span<const Value>;

Values fieldsOf(Tagged item) { return {item.begin(), item.end() - 1}; }

class RowSorter {
 public:
  RowSorter(const Layout& layout, const Stmt& stmt)
      : b_(layout.code().builder()),
        layout_(layout),
        stmt_(stmt),
        sort_(*stmt.as<Sort>()),
        total_(layout.shape().total),
        captures_(layout.code().capture(stmt.inputs)),
        columns_(layout.gather(sort_.columns)) {
    for (const Value column : columns_) fields_.push_back({b_.module().scalarOf(column)});
    fields_.push_back({kTag});
  }

  /// A broken order may send two items to one place, so the places start with real items.
  Values byCounting() const {
    return layout_.pass(stmt_.inputs, [&](const Item& item) {
      Sort own = std::get<Sort>(item.scope.copy(stmt_));
      for (size_t i = 0; i < columns_.size(); ++i) own.columns[i] = layout_.partOf(item.scope, columns_[i]);
      const Value place = b_.compute(Op::Add, {layout_.startOf(item.scope), rankOf(b_, own, item.index)});
      Values sorted;
      for (const Value column : columns_) {
        const Value field = b_.at(column, item.position);
        sorted.push_back(b_.emit(Store{place, field, b_.boolean(true), column, false, total_})[0]);
      }
      return sorted;
    });
  }

  Values together() const {
    const Values tags =
        layout_.pass({}, [&](const Item& item) { return storeAt(b_, item.position, {b_.cast(kTag, item.row)}); });
    return fieldsOf(sort_.by == Sort::By::Key ? byKey(join(columns_, tags)) : byComparison(join(columns_, tags)));
  }

 private:
  /// The second sort is stable, so each row stays in the order that the first gave it.
  Values byKey(const Values& columns) const {
    const Region key = b_.region(fields_, [&](const Values& item) { return order(item.back(), fieldsOf(item)); });
    const Region row = b_.region(fields_, [&](const Values& item) { return Values{item.back()}; });
    return b_.emit(Sort{Sort::By::Key, total_, b_.emit(Sort{Sort::By::Key, total_, columns, key}), row});
  }

  Values byComparison(const Values& columns) const {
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
    return b_.emit(Sort{Sort::By::Comparison, total_, columns, less});
  }

  Values order(Value tag, const Values& fields) const {
    ViewReader scope(b_);
    captures_.bindIn(scope, b_, b_.cast(Scalar::I64, tag));
    return scope.apply(sort_.order, fields);
  }

  Builder& b_;
  const Layout& layout_;
  const Stmt& stmt_;
  const Sort& sort_;
  Value total_;
  Captures captures_;
  Values columns_;
  std::vector<Type> fields_;
};

}  // namespace

Replacement sortEachRow(const Layout& layout, const Stmt& sort) {
  Builder& b = layout.code().builder();
  const RowSorter sorter(layout, sort);
  const Value areShort = b.compute(Op::Le, {layout.shape().longest, b.integer(kMaxCountedRow)});
  const Value areTooMany = b.compute(Op::Lt, {b.integer(kMaxTaggedRows), layout.code().rows()});
  const Values sorted = b.branch(
      b.compute(Op::Or, {areShort, areTooMany}), [&] { return sorter.byCounting(); },
      [&] { return sorter.together(); });
  return [=](ViewReader& row) {
    layout.adoptLength(row);
    Values parts;
    for (const Value buffer : sorted) parts.push_back(layout.partOf(row, buffer));
    return parts;
  };
}

}  // namespace pipec::passes::lift
