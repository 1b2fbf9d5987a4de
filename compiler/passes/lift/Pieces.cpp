// A scan costs many instructions for each item, which a reduction can avoid. Rows are cut into pieces, a thread totals
// each piece, and only those totals are scanned.
#include <algorithm>

#include "compiler/ir/Guard.h"
#include "compiler/passes/lift/Choice.h"
#include "compiler/passes/lift/Lifted.h"
#include "compiler/passes/lift/Serial.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

/// A piece is some rounds of this many loads, which are in flight together.
constexpr int64_t kItemsPerRound = 4;
/// If their order is free, this many neighbouring pieces take their items in turns, so that a warp loads whole lines.
constexpr int64_t kLanes = 32;
/// Longer pieces leave fewer totals, but an average row should keep this many so that its loads coalesce.
constexpr int64_t kPiecesPerRow = 2;
constexpr int64_t kMinRounds = 2;
constexpr int64_t kMaxRounds = 16;
/// Pieces grow past that only to keep their number, and so their memory, near this.
constexpr int64_t kMaxPieces = int64_t{1} << 25;
/// Generated items take no memory, so a view of them should not either. These still fill a GPU.
constexpr int64_t kMaxGeneratedPieces = int64_t{1} << 18;

/// Giving every row the pieces of the longest needs no tables, which is worth this many times as many pieces.
constexpr int64_t kMaxPadding = 3;

Value meanLength(const RowCode& code, const Shape& shape) {
  Builder& b = code.builder();
  return b.compute(Op::FloorDiv, {shape.total, b.compute(Op::Max, {code.rows(), b.integer(1)})});
}

Block combinesOf(const Pass& pass) {
  Block combines = pass.body.body;
  std::erase_if(combines, [](const Stmt* stmt) { return !stmt->is<Combine>(); });
  return combines;
}

/// Every field of every total, whether or not the pass yields it.
Values totalsOf(const Pass& pass) {
  Values totals;
  for (const Stmt* stmt : combinesOf(pass)) totals = join(std::move(totals), statesOf(stmt->results).total);
  return totals;
}

class Cutter {
 public:
  Cutter(const RowCode& code, const Shape& shape, const Pass& pass) : b_(code.builder()) {
    const Value mean = meanLength(code, shape);
    const Value wanted = b_.compute(Op::Min, {divide(mean, kItemsPerRound * kPiecesPerRow), b_.integer(kMaxRounds)});
    const int64_t most = effectsOf(pass.body.body).loads ? kMaxPieces : kMaxGeneratedPieces;
    const Value needed = groups(shape.total, b_.integer(kItemsPerRound * most));
    const Value rounds = b_.compute(Op::Max, {b_.compute(Op::Max, {wanted, needed}), b_.integer(kMinRounds)});
    size_ = times(rounds, kItemsPerRound);
    const auto commutes = [](const Stmt* stmt) { return stmt->as<Combine>()->algebra >= Algebra::Commutative; };
    lanes_ = std::ranges::all_of(combinesOf(pass), commutes) ? kLanes : 1;
  }

  Value piecesOf(Value length) const { return groups(length, size_); }

  /// Emits all totals of one of a row's pieces.
  Values total(const Pass& pass, Value piece, Value pieces) const {
    const Value lane = b_.compute(Op::And, {piece, b_.integer(lanes_ - 1)});
    const Value leader = b_.compute(Op::Sub, {piece, lane});
    const Value lanes =
        lanes_ == 1 ? b_.integer(1) : b_.compute(Op::Min, {b_.compute(Op::Sub, {pieces, leader}), b_.integer(lanes_)});
    const Value start = b_.compute(Op::Mul, {leader, size_});
    const Value left = b_.compute(Op::Sub, {pass.length, start});
    const Value first = b_.compute(Op::Add, {start, lane});
    const Value rounds = groups(b_.compute(Op::Min, {left, size_}), b_.integer(kItemsPerRound));
    return b_.pass(rounds, [&](Value round) {
      const Value from = b_.compute(Op::Add, {first, b_.compute(Op::Mul, {times(round, kItemsPerRound), lanes})});
      return recombine(pass, totalOfRound(pass, from, lanes));
    });
  }

  /// Emits, in a pass's body, the `Combine`s of another with their totals so far as items.
  Values recombine(const Pass& pass, const Values& partials) const {
    Values totals;
    for (const Stmt* stmt : combinesOf(pass)) {
      Combine combine = *stmt->as<Combine>();
      const auto first = partials.begin() + std::ssize(totals);
      combine.items.assign(first, first + std::ssize(combine.initial));
      combine.guard = b_.boolean(true);
      combine.op = b_.operatorRegion(b_.module().typesOf(combine.op.params),
                                     [&](const Values& params) { return apply(b_, combine.op, params); });
      totals = join(std::move(totals), statesOf(b_.emit(std::move(combine))).total);
    }
    return totals;
  }

 private:
  Values totalOfRound(const Pass& pass, Value first, Value stride) const {
    Region body = b_.overPositions([&](Value step) {
      const Value index = b_.compute(Op::Add, {first, b_.compute(Op::Mul, {step, stride})});
      Guarded item(b_, b_.compute(Op::Lt, {index, pass.length}));
      item.apply(pass.body, {index});
      return item.mapped(totalsOf(pass));
    });
    return emitUnrolledIfShort(b_, {b_.integer(kItemsPerRound), std::move(body)});
  }

  Value times(Value value, int64_t factor) const { return b_.compute(Op::Mul, {value, b_.integer(factor)}); }
  Value divide(Value value, Value divisor) const { return b_.compute(Op::FloorDiv, {value, divisor}); }
  Value divide(Value value, int64_t divisor) const { return divide(value, b_.integer(divisor)); }
  Value groups(Value items, Value size) const {
    return divide(b_.compute(Op::Add, {items, b_.compute(Op::Sub, {size, b_.integer(1)})}), size);
  }

  Builder& b_;
  Value size_;
  int64_t lanes_;
};

Values storePartials(const Layout& layout, const Cutter& cutter, const Stmt& stmt) {
  Builder& b = layout.code().builder();
  const Value pieces = layout.shape().length;
  return layout.pass(join(stmt.inputs, {pieces}), [&](const Item& item) {
    layout.adoptLength(item.scope);  // A load is cheaper than a division.
    const Pass own = std::get<Pass>(item.scope.copy(stmt));
    Values buffers;
    for (const Value total : cutter.total(own, item.index, item.scope.mapped(pieces))) {
      // Fused with the scan, the pieces would wait for each other with no loads in flight.
      const Store store{.index = item.position, .item = total, .guard = b.boolean(true), .pinned = true};
      buffers.push_back(b.emit(store)[0]);
    }
    return buffers;
  });
}

/// Emits the pieces' totals, and gives a pass for the row's code that finishes what `stmt` does from those.
const Stmt& reducePieces(const Layout& layout, const Cutter& cutter, const Stmt& stmt) {
  Builder& b = layout.code().builder();
  const Pass& pass = *stmt.as<Pass>();
  const Values partials = storePartials(layout, cutter, stmt);
  const Values names = totalsOf(pass);
  const Region body = b.overPositions([&](Value piece) {
    const Value position = b.compute(Op::Add, {piece, layout.startOf(ViewReader(b))});
    const Values totals = cutter.recombine(pass, b.at(partials, position));
    Values yielded;
    for (const Value result : pass.body.results)
      yielded.push_back(totals[std::ranges::find(names, result) - names.begin()]);
    return yielded;
  });
  return *b.module().add(Pass{layout.shape().length, body}, {});
}

Replacement reducePadded(const RowCode& code, const Shape& shape, const Cutter& cutter, const Stmt& stmt) {
  Builder& b = code.builder();
  const Value pieces = cutter.piecesOf(b.compute(Op::Min, {shape.longest, shape.total}));
  const Layout layout(code, pieces, stmt);
  const Stmt& rest = reducePieces(layout, cutter, stmt);
  const Value areMany = b.compute(Op::Lt, {b.integer(kShortRow), pieces});
  return either(b, areMany, spreadPass({code, layout.shape(), areMany}, rest), loopInRow(b, rest));
}

Replacement reduceRagged(const RowCode& code, const Cutter& cutter, const Stmt& stmt) {
  Value pieces;
  const RowCode cut = code.extended([&] { pieces = cutter.piecesOf(stmt.as<Pass>()->length); });
  const Layout layout(cut, pieces, stmt);
  return spreadPass(layout, reducePieces(layout, cutter, stmt));
}

}  // namespace

Replacement reduceInPieces(const RowCode& code, const Shape& shape, const Stmt& stmt) {
  Builder& b = code.builder();
  const Cutter cutter(code, shape, *stmt.as<Pass>());
  if (shape.width) return reducePadded(code, shape, cutter, stmt);
  const Value share = b.compute(Op::FloorDiv, {shape.longest, b.integer(kMaxPadding)});
  const Value pads = b.compute(Op::Le, {share, meanLength(code, shape)});
  const Replacement padded = reducePadded(code.onlyIf(pads), shape, cutter, stmt);
  return either(b, pads, padded, reduceRagged(code.onlyIf(b.negation(pads)), cutter, stmt));
}

}  // namespace pipec::passes::lift
