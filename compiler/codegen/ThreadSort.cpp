// A bottom-up merge sort. It is stable, gives a permutation whatever the order says, and takes the same steps for any
// items, so the threads of a warp stay together.
#include "compiler/codegen/ThreadSort.h"

namespace pipec::codegen {
namespace {

class Sorter {
 public:
  Sorter(const Evaluator& scope, const ir::Stmt& stmt)
      : scope_(scope), k_(scope.emitter()), sort_(*stmt.as<ir::Sort>()) {
    for (const ir::Value result : stmt.results) columns_.push_back(scope.anyColumn(result));
    length_ = max(scope[sort_.length], 0);
    for (const Column& column : columns_) length_ = min(length_, column.capacity >> 1);
  }

  void run() const {
    // Each round moves the items to the other half, and the last must leave them in the first.
    const Value rounds = k_.i64(64) - compute(ir::Op::LeadingZeros, Scalar::I64, {max(length_ - 1, 0)});
    const Var from((rounds & 1) * length_);
    k_.loop(k_.i64(0), length_, 1, [&](Value i) {
      Values item;
      // A constant buffer is empty, and has no memory.
      for (const ir::Value column : sort_.columns)
        item.push_back(scope_.module().constantOf(column) ? scope_[column] : scope_.load(column, i));
      store(from.get() + i, item);
    });
    k_.loop(k_.i64(0), rounds, 1, [&](Value round) {
      k_.heedInterrupt();
      const Value width = k_.i64(1) << round;
      k_.loop(k_.i64(0), length_, width * 2, [&](Value start) { merge(from.get(), start, width); });
      from.set(length_ - from.get());
    });
  }

 private:
  /// An item's fields, and then its key, if it has one.
  Values load(Value index) const {
    Values item;
    for (const Column& column : columns_) item.push_back(k_.load(column.placeOf(index)));
    return sort_.by == ir::Sort::By::Key ? join(item, scope_.apply(sort_.order, item)) : item;
  }

  void store(Value index, const Values& item) const {
    for (size_t i = 0; i < columns_.size(); ++i) k_.store(columns_[i].placeOf(index), item[i]);
  }

  /// False where the items do not both exist.
  Value isLess(Value exist, const Values& a, const Values& b) const {
    if (sort_.by == ir::Sort::By::Key) return exist & (a.back() < b.back());
    return k_.choose(exist, [&] { return scope_.apply(sort_.order, join(a, b)); }, [&] { return Values{exist}; })[0];
  }

  /// Merges two neighbouring runs of the half that starts at `from` into the other half.
  void merge(Value from, Value start, Value width) const {
    const Value middle = min(start + width, length_);
    const Value end = min(middle + width, length_);
    const auto itemAt = [&](Value index) { return load(from + min(index, end - 1)); };
    const Var left(start), right(middle);
    const Vars leftItem(itemAt(start)), rightItem(itemAt(middle));
    k_.loop(start, end, 1, [&](Value place) {
      const Value hasLeft = left.get() < middle;
      const Value takesRight = (!hasLeft) | isLess(hasLeft & (right.get() < end), rightItem.get(), leftItem.get());
      store(length_ - from + place, selectUnpredictably(takesRight, rightItem.get(), leftItem.get()));
      left.set(left.get() + (!takesRight).to(Scalar::I64));
      right.set(right.get() + takesRight.to(Scalar::I64));
      const Values next = itemAt(selectUnpredictably(takesRight, {right.get()}, {left.get()})[0]);
      leftItem.set(selectUnpredictably(takesRight, leftItem.get(), next));
      rightItem.set(selectUnpredictably(takesRight, next, rightItem.get()));
    });
  }

  const Evaluator& scope_;
  Emitter& k_;
  const ir::Sort& sort_;
  std::vector<Column> columns_;
  Value length_;
};

}  // namespace

void sortAlone(const Evaluator& scope, const ir::Stmt& stmt) { Sorter(scope, stmt).run(); }

}  // namespace pipec::codegen
