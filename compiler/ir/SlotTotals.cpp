#include "compiler/ir/SlotTotals.h"

#include <algorithm>
#include <limits>
#include <span>
#include <utility>

#include "compiler/ir/FixedPoint.h"
#include "compiler/ir/Monoid.h"
#include "compiler/ir/Sums.h"
#include "compiler/ir/Tuning.h"

namespace pipec::ir {
namespace {

using Limits = std::numeric_limits<double>;

bool sumsFloats(const SlotTotal& total) { return total.op == Op::Add && isFloat(total.type); }

Value floatOf(Module& module, Scalar type, double value) { return module.constant(type, encodeFloat(type, value)); }

/// A column of integers, and what one position sends to it.
struct Cell {
  Op op;
  Value identity;
};

struct Update {
  Value item, guard;
};

/// A total that one integer of 32 or 64 bits holds.
class WholeTotal {
 public:
  WholeTotal(Builder& builder, SlotTotal total) : b_(builder), m_(builder.module()), total_(total) {}

  Cell cell() const {
    return {total_.op, encode(m_.constant(total_.type, identityOf(total_.op, total_.type).value()))};
  }

  Value encode(Value item) const {
    if (!isFloat(total_.type)) return b_.cast(isSigned(total_.type) ? signedType() : unsignedType(), item);
    const Value real = b_.cast(floatType(), item);
    // A NaN wins, as does the identity of the opposite operation.
    const Word winner = identityOf(total_.op == Op::Min ? Op::Max : Op::Min, signedType()).value();
    return b_.select(isNumber(real), inOrder(b_.bitcast(signedType(), real)), m_.constant(signedType(), winner));
  }

  Value decode(Value cell) const {
    if (!isFloat(total_.type)) return b_.cast(total_.type, cell);
    const Value real = b_.bitcast(floatType(), inOrder(cell));
    return b_.cast(total_.type, b_.select(isNumber(real), real, floatOf(m_, floatType(), Limits::quiet_NaN())));
  }

 private:
  bool isWide() const { return bytesOf(total_.type) == 8; }
  Scalar signedType() const { return isWide() ? Scalar::I64 : Scalar::I32; }
  Scalar unsignedType() const { return isWide() ? Scalar::U64 : Scalar::U32; }
  Scalar floatType() const { return isWide() ? Scalar::F64 : Scalar::F32; }
  Value isNumber(Value real) const { return b_.compute(Op::Eq, {real, real}); }

  /// Between a float's bits and an integer that orders as the float does, either way.
  Value inOrder(Value bits) const {
    const Value sign = b_.compute(Op::Shr, {bits, b_.integer((8 * bytesOf(signedType())) - 1)});
    const Value magnitude = m_.constant(signedType(), identityOf(Op::Min, signedType()).value());
    return b_.compute(Op::Xor, {bits, b_.compute(Op::And, {sign, magnitude})});
  }

  Builder& b_;
  Module& m_;
  SlotTotal total_;
};

/// A sum of floats. Its first cells are digits, and its last has the greatest exponent of the slot's strays.
class FloatSum {
 public:
  /// `sampled` is the greatest `sampleOf` some of the items.
  FloatSum(Builder& builder, bool isNarrow, Value items, Value sampled)
      : b_(builder), m_(builder.module()), digits_(isNarrow ? 2 : 3), point_(builder, items, digits_) {
    const Value isKnown = b_.compute(Op::Lt, {number(0), sampled});
    scale_ = scaleFor(b_, b_.select(isKnown, b_.compute(Op::Add, {sampled, number(tuning::kBitsAboveSample)}),
                                    number(kExponentOfOne + tuning::kBitsWithoutSample)));
    leastExact_ = point_.leastExact(isNarrow ? std::numeric_limits<float>::digits : Limits::digits);
  }

  static Value sampleOf(Builder& b, Value item, Value guard) {
    const Value exponent = exponentOf(b, item);
    const Value isFinite = b.compute(Op::Lt, {exponent, b.module().constant(Scalar::I32, kExponentOfInfinity)});
    return b.select(b.compute(Op::And, {guard, isFinite}), exponent, b.module().zero({Scalar::I32}));
  }

  std::vector<Cell> cells() const {
    std::vector<Cell> cells(digits_, {Op::Add, b_.integer(0)});
    cells.push_back({Op::Max, number(0)});
    return cells;
  }
  /// One digit more makes up for all that the others drop, however many strays a slot has.
  std::vector<Cell> strayCells() const { return std::vector<Cell>(digits_ + 1, {Op::Add, b_.integer(0)}); }
  void expectStrays(Value count) { strayPoint_.emplace(b_, count, digits_ + 1); }

  Value isStray(Value item, Value guard) const { return both(guard, b_.negation(fits(item))); }

  std::vector<Update> updates(Value item, Value guard) const {
    std::vector<Update> updates;
    for (const Value digit : point_.digitsOf(b_.select(fits(item), scaled(item), real(0))))
      updates.push_back({digit, guard});
    // Only items far below the greatest reach the last digit.
    updates.back().guard = both(guard, isNonzero(updates.back().item));
    updates.push_back({b_.compute(Op::Max, {exponentOf(b_, item), number(1)}), isStray(item, guard)});
    return updates;
  }

  /// In a slot with an item that is not finite, two digits count those that may be infinitely high, and low.
  std::vector<Update> strayUpdates(Value item, Value guard, Value exponent) const {
    const Values digits = strayPoint_->digitsOf(b_.compute(Op::Mul, {item, scaleFor(b_, exponent)}));
    Values signs(digits.size(), b_.integer(0));
    signs[0] = b_.cast(Scalar::I64, b_.negation(b_.compute(Op::Lt, {item, real(Limits::infinity())})));
    signs[1] = b_.cast(Scalar::I64, b_.negation(b_.compute(Op::Lt, {real(-Limits::infinity()), item})));
    std::vector<Update> updates;
    for (const Value digit : b_.select(isFinite(exponent), digits, signs))
      updates.push_back({digit, both(isStray(item, guard), isNonzero(digit))});
    return updates;
  }

  /// From the values of a slot's cells, and the buffers for those of strays.
  Value total(const Values& cells, const Values& strays, Value slot) const {
    const Value exponent = cells.back();
    const Value usual = b_.compute(Op::Div, {point_.valueOf({cells.begin(), cells.end() - 1}), scale_});
    const auto withStrays = [&] {
      const Values sums = b_.at(strays, slot);
      const Value own = b_.compute(Op::Div, {strayPoint_->valueOf(sums), scaleFor(b_, exponent)});
      const Value high = b_.select(isNonzero(sums[1]), real(Limits::quiet_NaN()), real(Limits::infinity()));
      const Value infinite = b_.select(isNonzero(sums[0]), high, real(-Limits::infinity()));
      return Values{b_.select(isFinite(exponent), b_.compute(Op::Add, {usual, own}), infinite)};
    };
    return b_.branch(isNonzero(exponent), withStrays, [&] { return Values{usual}; })[0];
  }

 private:
  Value number(int64_t value) const { return m_.constant(Scalar::I32, value); }
  Value real(double value) const { return floatOf(m_, Scalar::F64, value); }
  Value both(Value a, Value b) const { return b_.compute(Op::And, {a, b}); }
  Value isNonzero(Value value) const { return b_.cast(Scalar::Bool, value); }
  Value isFinite(Value exponent) const { return b_.compute(Op::Lt, {exponent, number(kExponentOfInfinity)}); }
  Value scaled(Value item) const { return b_.compute(Op::Mul, {item, scale_}); }

  Value fits(Value item) const {
    const Value size = b_.compute(Op::Abs, {scaled(item)});
    const Value isWithin = both(b_.compute(Op::Le, {leastExact_, size}), b_.compute(Op::Lt, {size, real(4)}));
    return b_.compute(Op::Or, {isWithin, b_.compute(Op::Eq, {item, real(0)})});
  }

  Builder& b_;
  Module& m_;
  int digits_;
  FixedPoint point_;
  std::optional<FixedPoint> strayPoint_;
  Value scale_, leastExact_;
};

class Totaller {
 public:
  Totaller(Builder& builder, const std::vector<SlotTotal>& totals, Value slots, const SlotSweep& sweep)
      : b_(builder), totals_(totals), slots_(slots), sweep_(sweep), sums_(totals.size()) {}

  Values run(Value items) {
    if (std::ranges::any_of(totals_, sumsFloats)) sample(items);
    if (const Value strays = addItems()) addStrays(strays);
    Values columns;
    for (size_t i = 0; i < totals_.size(); ++i) {
      const std::optional<FloatSum>& sum = sums_[i];
      const auto totalIn = [&](Value slot) {
        const Values cells = b_.at(tables_[i], slot);
        return Values{sum ? sum->total(cells, strayTables_[i], slot) : whole(i).decode(cells[0])};
      };
      const bool isAsStored = !sum && b_.module().scalarOf(tables_[i][0]) == totals_[i].type;
      columns.push_back(isAsStored ? tables_[i][0] : b_.map(slots_, totalIn)[0]);
    }
    return columns;
  }

 private:
  /// For each total.
  using Cells = std::vector<std::vector<Cell>>;
  using Updates = std::vector<std::vector<Update>>;
  using Tables = std::vector<Values>;

  WholeTotal whole(size_t total) const { return {b_, totals_[total]}; }

  void sample(Value items) {
    const Values greatest = sweep_({.isSample = true}, [&](const SlotItems& own) {
      Values exponents;
      for (const auto [total, item, guard] : llvm::zip_equal(totals_, own.items, own.guards)) {
        if (sumsFloats(total))
          exponents.push_back(combineBy(b_, Op::Max, FloatSum::sampleOf(b_, item, guard)).total[0]);
      }
      return exponents;
    });
    auto next = greatest.begin();
    for (auto [total, sum] : llvm::zip_equal(totals_, sums_)) {
      if (sumsFloats(total)) sum.emplace(b_, total.isNarrow, items, *next++);
    }
  }

  /// Gives the number of positions that have strays, if there is a sum of floats.
  Value addItems() {
    Cells cells;
    for (const auto [i, sum] : llvm::enumerate(sums_))
      cells.push_back(sum ? sum->cells() : std::vector{whole(i).cell()});
    const Values blank = cleared(cells, slots_);
    const Values results = sweep_({}, [&](const SlotItems& own) {
      Updates updates;
      Value hasStray;
      for (const auto [i, sum, item, guard] : llvm::enumerate(sums_, own.items, own.guards)) {
        updates.push_back(sum ? sum->updates(item, guard) : std::vector<Update>{{whole(i).encode(item), guard}});
        if (sum) hasStray = b_.compute(Op::Or, {hasStray ? hasStray : b_.boolean(false), sum->isStray(item, guard)});
      }
      const Values filled = apply(cells, updates, blank, slots_, own.index);
      return hasStray ? join(filled, count(b_, hasStray).total) : filled;
    });
    tables_ = byTotal(cells, results);
    return results.size() > blank.size() ? results.back() : Value{};
  }

  void addStrays(Value count) {
    Cells cells;
    for (std::optional<FloatSum>& sum : sums_) {
      if (sum) sum->expectStrays(count);
      cells.push_back(sum ? sum->strayCells() : std::vector<Cell>{});
    }
    const Value areAny = b_.compute(Op::Lt, {b_.integer(0), count});
    const Value slots = lengthIf(b_, areAny, slots_);
    const Values blank = cleared(cells, slots);
    const auto add = [&](const SlotItems& own) {
      Updates updates;
      for (const auto [sum, table, item, guard] : llvm::zip_equal(sums_, tables_, own.items, own.guards))
        updates.push_back(sum ? sum->strayUpdates(item, guard, b_.at(table.back(), own.index)) : std::vector<Update>{});
      return apply(cells, updates, blank, slots, own.index);
    };
    strayTables_ = byTotal(cells, sweep_({.condition = areAny}, add));
  }

  Values cleared(const Cells& cells, Value slots) const {
    return b_.pass(slots, [&](Value slot) {
      Values tables;
      for (const std::vector<Cell>& own : cells) {
        for (const Cell& cell : own)
          tables.push_back(b_.emit(Store{slot, cell.identity, b_.boolean(true), {}, true, slots})[0]);
      }
      return tables;
    });
  }

  Values apply(const Cells& cells, const Updates& updates, const Values& into, Value slots, Value index) const {
    Values filled;
    for (const auto [ownCells, ownUpdates] : llvm::zip_equal(cells, updates)) {
      for (const auto [cell, update] : llvm::zip_equal(ownCells, ownUpdates)) {
        const Type type = b_.module().typeOf(cell.identity);
        Region op = b_.operatorRegion({type, type}, [&](const Values& x) { return Values{b_.compute(cell.op, x)}; });
        filled.push_back(b_.emit(Accumulate{Algebra::Exact,
                                            {into[filled.size()]},
                                            slots,
                                            {cell.identity},
                                            index,
                                            {update.item},
                                            update.guard,
                                            std::move(op)})[0]);
      }
    }
    return filled;
  }

  static Tables byTotal(const Cells& cells, std::span<const Value> buffers) {
    Tables tables;
    for (const std::vector<Cell>& own : cells) {
      tables.emplace_back(buffers.begin(), buffers.begin() + std::ssize(own));
      buffers = buffers.subspan(own.size());
    }
    return tables;
  }

  Builder& b_;
  const std::vector<SlotTotal>& totals_;
  Value slots_;
  const SlotSweep& sweep_;
  std::vector<std::optional<FloatSum>> sums_;
  Tables tables_, strayTables_;
};

std::optional<SlotTotal> totalBy(Op op, Scalar type) {
  if (op == Op::Mul) return std::nullopt;
  return op == Op::Add && isFloat(type) ? SlotTotal{op, Scalar::F64, type != Scalar::F64} : SlotTotal{op, type};
}

}  // namespace

std::optional<SlotTotal> slotTotalOf(const Module& module, const Combine& combine) {
  const std::optional<Op> op = combine.sums == sumFieldsFor(Scalar::F64) ? Op::Add : simpleOperator(module, combine);
  if (!op) return std::nullopt;
  const auto* conversion = module.definedBy<Compute>(combine.items[0]);
  const bool isWidened = *op == Op::Add && conversion && (conversion->op == Op::Cast || conversion->op == Op::Widen) &&
                         conversion->type == Scalar::F64 && isFloat(module.scalarOf(conversion->operands[0]));
  return totalBy(*op, module.scalarOf(isWidened ? conversion->operands[0] : combine.items[0]));
}

std::optional<std::vector<SlotTotal>> slotTotalsOf(const Module& module, const Region& op) {
  if (effectsOf(op.body).fails) return std::nullopt;
  std::vector<SlotTotal> totals;
  for (const auto [field, result] : llvm::enumerate(op.results)) {
    const std::optional<Op> own = fieldOperator(module, op, field);
    const std::optional<SlotTotal> total = own ? totalBy(*own, module.scalarOf(result)) : std::nullopt;
    if (!total) return std::nullopt;
    totals.push_back(*total);
  }
  return totals;
}

Values totalBySlot(Builder& builder, const std::vector<SlotTotal>& totals, Value items, Value slots,
                   const SlotSweep& sweep) {
  return Totaller(builder, totals, slots, sweep).run(items);
}

}  // namespace pipec::ir
