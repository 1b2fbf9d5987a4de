// What a sort's kernels know of its items: where they are, and which of two comes first.
#pragma once

#include "compiler/codegen/Evaluator.h"

namespace pipec::codegen {

/// The same table, from that item on.
FieldArrays operator+(const FieldArrays& table, Operand items);
FieldArrays select(Value condition, const FieldArrays& then, const FieldArrays& otherwise);

/// Items that the kernel only reads, and whose columns may be strided.
struct InputItems {
  FieldArrays table;
  Values strides;  ///< In bytes.

  static InputItems dense(const FieldArrays& table);

  Value isDense() const;
  /// Without that many of its first items.
  InputItems after(Value items) const;
  Values get(Value index, Access access = Access::Constant) const;
};

InputItems select(Value condition, const InputItems& then, const InputItems& otherwise);

class Order {
 public:
  /// `scope` knows all that the sort's region captures.
  Order(Evaluator scope, const ir::Sort& sort) : scope_(std::move(scope)), sort_(sort) {}

  /// In a sort of rows: the order of the row with that number.
  Order inRow(Value row) const;
  const Evaluator& scope() const { return scope_; }

  bool isByKey() const { return sort_.by == ir::Sort::By::Key; }
  std::optional<size_t> fieldThatIsKey() const;
  /// Zeros of the types of an item's fields.
  Values blank() const;
  /// Of a sort by key.
  Value key(const Values& item) const { return scope_.apply(sort_.order, join(item, row_))[0]; }
  /// False where `real` is false, and there the items may hold anything: code that could fail or loop does not run.
  Value less(Value real, const Values& left, const Values& right) const;

  /// Whether it is a script's own comparator, which may contradict itself.
  bool isSuspect() const { return sort_.site.has_value(); }
  /// Fails the run unless the condition holds, as it does for any strict weak order.
  void require(const std::function<Value()>& condition) const {
    if (sort_.site) scope_.require(condition(), *sort_.site);
  }

 private:
  Evaluator scope_;
  const ir::Sort& sort_;
  Values row_;
};

}  // namespace pipec::codegen
