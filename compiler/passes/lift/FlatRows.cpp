#include "compiler/passes/lift/FlatRows.h"

#include "compiler/ir/Linear.h"
#include "compiler/ir/Monoid.h"
#include "compiler/passes/Passes.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

constexpr Scalar kWord = Scalar::U32;
constexpr int64_t kWordBits = 32;
constexpr int64_t kWordShift = 5;

Value plus(Builder& b, Value value, int64_t constant) { return b.compute(Op::Add, {value, b.integer(constant)}); }

/// An item's index is its position less its row's start, and a load from an adjacent row adds that start again. With
/// the two cancelled, such a load needs no row, and streams.
class IndexSimplifier : public Rewriter {
 public:
  IndexSimplifier(Builder& builder, Value position) : Rewriter(builder), position_(position) {}

 protected:
  Values rewrite(const Stmt& stmt) override {
    Node node = copy(stmt);
    if (auto* load = std::get_if<Load>(&node)) load->index = simplify(load->index);
    return b_.emit(std::move(node));
  }

 private:
  Value simplify(Value index) {
    const Linear linear = linearize(m_, index, [&](Value value) { return value > position_; });
    if (!linear.factors.contains(position_)) return index;
    Value sum = b_.integer(0);
    for (const auto& [term, factor] : linear.factors) {
      sum = factor == -1 ? b_.compute(Op::Sub, {sum, term})
                         : b_.compute(Op::Add, {sum, b_.compute(Op::Mul, {term, b_.integer(factor)})});
    }
    return plus(b_, sum, linear.constant);
  }

  Value position_;
};

}  // namespace

Value Ends::startOf(Builder& builder, Value row) const {
  const Value follows = builder.compute(Op::Lt, {builder.integer(0), row});
  return builder.select(follows, builder.at(buffer, plus(builder, row, -1)), builder.integer(0));
}

Value Ends::lengthOf(Builder& builder, Value row) const {
  const Value start = startOf(builder, row);
  return builder.compute(Op::Sub, {startOf(builder, plus(builder, row, 1)), start});
}

FlatRows::FlatRows(const RowCode& code, const RowLengths& lengths, Value wanted)
    : code_(code.onlyIf(wanted)), lengths_(lengths) {
  lengths_.total = builder().select(wanted, lengths.total, builder().integer(0));
  if (!lengths_.width) markEnds();
}

FlatRows::FlatRows(const RowCode& code, Value length, const Stmt& user)
    : FlatRows(code, measure(code, length, user), code.builder().boolean(true)) {}

void FlatRows::markEnds() {
  Builder& b = builder();
  const Value words = plus(b, b.compute(Op::FloorDiv, {plus(b, lengths_.total, -1), b.integer(kWordBits)}), 1);
  const Value none = b.module().zero({kWord});
  const Value blank = filled(b, words, none);
  const Values tables = code_.pass([&](ViewReader& row) {
    const Value number = row.mapped(code_.row());
    const Value length = row.mapped(lengths_.length);
    const Value end = combineBy(b, Op::Add, length).after[0];
    const Value isFilled = b.compute(Op::Lt, {b.integer(0), length});
    const Value last = plus(b, end, -1);
    Region either = b.operatorRegion({{kWord}, {kWord}}, [&](const Values& x) { return Values{b.compute(Op::Or, x)}; });
    const Value place = count(b, isFilled).before[0];
    const Values dense = b.store(number, {end, b.select(isFilled, place, code_.rows())});
    const Accumulate mark{Algebra::Exact, {blank}, words, {none}, wordOf(last), {bitOf(last)}, isFilled, either};
    return join(dense, {b.emit(Store{place, number, isFilled})[0], b.emit(mark)[0]});
  });
  ends_ = {tables[0]};
  places_ = tables[1];
  filledRows_ = tables[2];
  marks_ = tables[3];
  marksBefore_ = b.pass(words, [&](Value word) {
    const Value marks = b.cast(Scalar::I64, b.compute(Op::Popcount, {b.at(marks_, word)}));
    return b.store(word, combineBy(b, Op::Add, marks).before);
  })[0];
}

Value FlatRows::wordOf(Value position) const {
  return builder().compute(Op::Shr, {position, builder().integer(kWordShift)});
}

Value FlatRows::bitOf(Value position) const {
  Builder& b = builder();
  return b.compute(Op::Shl, {b.module().constant(kWord, 1), b.compute(Op::And, {position, b.integer(kWordBits - 1)})});
}

Value FlatRows::rowAt(Value position) const {
  Builder& b = builder();
  if (lengths_.width) return b.compute(Op::FloorDiv, {position, b.compute(Op::Max, {lengths_.width, b.integer(1)})});
  const Value word = wordOf(position);
  const Value lowerBits = b.compute(Op::Sub, {bitOf(position), b.module().constant(kWord, 1)});
  const Value inWord = b.compute(Op::Popcount, {b.compute(Op::And, {b.at(marks_, word), lowerBits})});
  return b.at(filledRows_, b.compute(Op::Add, {b.at(marksBefore_, word), b.cast(Scalar::I64, inWord)}));
}

Value FlatRows::indexAt(Value position) const {
  return builder().compute(Op::Sub, {position, builder().compute(Op::Mul, {rowAt(position), lengths_.width})});
}

Value FlatRows::isFirst(Value position) const {
  Builder& b = builder();
  return lengths_.width ? b.compute(Op::Eq, {indexAt(position), b.integer(0)}) : isLast(plus(b, position, -1));
}

Value FlatRows::isLast(Value position) const {
  Builder& b = builder();
  if (!lengths_.width) {
    return b.cast(Scalar::Bool, b.compute(Op::And, {b.at(marks_, wordOf(position)), bitOf(position)}));
  }
  const Value endsWidth = b.compute(Op::Eq, {indexAt(position), plus(b, lengths_.width, -1)});
  return b.compute(Op::Or, {endsWidth, b.compute(Op::Eq, {position, plus(b, lengths_.total, -1)})});
}

Value FlatRows::roomForTotals(Value identity) const {
  return filled(builder(), plus(builder(), code_.rows(), 1), identity);
}

// Totals are packed as a filter's items are, which spares each item the search for its row.
Value FlatRows::storeTotal(const Item& item, Value room, Value total) const {
  Builder& b = builder();
  const Value ends = isLast(item.position);
  const Value place = lengths_.width ? item.row : count(b, ends).before[0];
  return b.emit(
      Store{.index = place, .item = total, .guard = ends, .into = room, .slots = plus(b, code_.rows(), 1)})[0];
}

Value FlatRows::totalOf(Value row, Value totals) const {
  return builder().at(totals, lengths_.width ? row : builder().at(places_, row));
}

Values FlatRows::atItem(const Captures& captures, Value position, const Fill& fill) const {
  Builder& b = builder();
  ViewReader scope(b);
  const Value row = rowAt(position);
  captures.bindIn(scope, b, row);
  return fill({scope, position, row, b.compute(Op::Sub, {position, startOf(scope)})});
}

Region FlatRows::overItems(const Values& captured, const Fill& fill) const {
  Builder& b = builder();
  const Captures captures = capture(captured);
  const Region body = b.overPositions([&](Value position) { return atItem(captures, position, fill); });
  return withoutDeadCode(b.module(), b.overPositions([&](Value position) {
    return IndexSimplifier(b, position).apply(body, {position});
  }));
}

Values FlatRows::pass(const Values& captured, const Fill& fill) const {
  return builder().emit(Pass{lengths_.total, overItems(captured, fill)});
}

Values FlatRows::gather(const Values& columns) const {
  return pass(columns, [&](const Item& item) {
    Values fields;
    for (const Value column : columns) fields.push_back(item.scope.read(item.scope.mapped(column), item.index));
    return builder().store(item.position, fields);
  });
}

Value FlatRows::offsets() const {
  Builder& b = builder();
  const Captures captures = code_.capture({lengths_.start});
  return b.map(plus(b, code_.rows(), 1), [&](Value row) {
    ViewReader scope(b);
    captures.bindIn(scope, b, row);
    return Values{b.select(b.compute(Op::Lt, {row, code_.rows()}), startOf(scope), lengths_.total)};
  })[0];
}

Value FlatRows::startOf(const ViewReader& row) const {
  Builder& b = builder();
  if (lengths_.start) return b.compute(Op::Sub, {row.mapped(lengths_.start), lengths_.base});
  const Value number = row.mapped(code_.row());
  return lengths_.width ? b.compute(Op::Mul, {number, lengths_.width}) : ends_.startOf(b, number);
}

Value FlatRows::partOf(const ViewReader& row, Value buffer) const {
  return slice(builder(), buffer, startOf(row), row.mapped(lengths_.length));
}

void FlatRows::adoptLength(ViewReader& row) const {
  if (lengths_.width || lengths_.start || !code_.defines(lengths_.length) || lengths_.length == code_.row()) return;
  row.bind({lengths_.length}, {ends_.lengthOf(builder(), row.mapped(code_.row()))});
}

Value slice(Builder& builder, Value buffer, Value start, Value length) {
  return builder.map(
      length, [&](Value index) { return Values{builder.at(buffer, builder.compute(Op::Add, {index, start}))}; })[0];
}

Value filled(Builder& builder, Value length, Value item) {
  return builder.pass(length, [&](Value position) { return builder.store(position, {item}); })[0];
}

}  // namespace pipec::passes::lift
