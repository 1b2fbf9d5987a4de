// The item of a given rank in any stretch of an array, by the wavelet matrix of Claude and Navarro.
//
// The whole array is sorted once, which gives each item a rank. Each level of the matrix notes one bit of the ranks,
// from the highest down, and then moves those with a 0 before those with a 1. A stretch thus becomes two stretches of
// the next level, and their lengths tell which holds the item that is sought. So a window costs one step for each bit,
// however long it is.
#include <algorithm>

#include "compiler/ir/Monoid.h"
#include "compiler/ir/Tuning.h"
#include "compiler/passes/Passes.h"
#include "compiler/passes/lift/FlatRows.h"
#include "compiler/passes/lift/Windows.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

/// An entry of the matrix has so many bits of a level, and above them the number of ones before those.
constexpr int64_t kEntryShift = 4;
constexpr int64_t kEntryBits = 1 << kEntryShift;

class WaveletMatrix {
 public:
  /// `ranks` holds each number below `length` once.
  WaveletMatrix(Builder& builder, Value ranks, Value length)
      : b_(builder), length_(length), entries_(with(Op::Add, with(Op::Shr, length, kEntryShift), 1)) {
    const Value zeros = b_.compute(Op::LeadingZeros, {with(Op::Or, length, 1)});
    highest_ = b_.compute(Op::Sub, {b_.integer(63), zeros});
    const Value size = b_.compute(Op::Mul, {entries_, with(Op::Add, highest_, 1)});
    const Values initial = {highest_, ranks, filled(b_, size, b_.integer(0))};
    const Region body = b_.region(b_.module().typesOf(initial), [&](const Values& state) {
      const Value level = state[0];
      matrix_ = withLevel(state[2], size, state[1], level);
      return Values{isAboveLowest(level), with(Op::Add, level, -1), partitioned(state[1], level), matrix_};
    });
    matrix_ = b_.emit(Loop{initial, body})[2];
  }

  /// The rank in the whole array of the item that `rank` others precede among those from `start` up to `end`.
  Value select(Value start, Value end, Value rank) const {
    const Values initial = {highest_, start, end, rank, b_.integer(0)};
    const Region body = b_.region(b_.module().typesOf(initial), [&](const Values& state) {
      const auto [level, from, to, sought, found] = std::array{state[0], state[1], state[2], state[3], state[4]};
      const Value zeros = minus(movedTo(level, to, false), movedTo(level, from, false));
      const Value isOne = b_.compute(Op::Le, {zeros, sought});
      const Value bits = b_.compute(Op::Or, {with(Op::Shl, found, 1), b_.cast(Scalar::I64, isOne)});
      const Values next = b_.select(isOne, {movedTo(level, from, true), movedTo(level, to, true), minus(sought, zeros)},
                                    {movedTo(level, from, false), movedTo(level, to, false), sought});
      return join(join({isAboveLowest(level), with(Op::Add, level, -1)}, next), {bits});
    });
    return b_.emit(Loop{initial, body}).back();
  }

 private:
  Value with(Op op, Value value, int64_t constant) const { return b_.compute(op, {value, b_.integer(constant)}); }
  Value minus(Value a, Value b) const { return b_.compute(Op::Sub, {a, b}); }
  Value isAboveLowest(Value level) const { return b_.compute(Op::Lt, {b_.integer(0), level}); }
  Value bitOf(Value rank, Value level) const { return with(Op::And, b_.compute(Op::Shr, {rank, level}), 1); }
  Value placeOf(Value level, Value entry) const {
    return b_.compute(Op::Add, {entry, b_.compute(Op::Mul, {level, entries_})});
  }

  /// Bits past the last rank are unspecified, and never counted.
  Value withLevel(Value matrix, Value size, Value ranks, Value level) const {
    return b_.pass(entries_, [&](Value entry) {
      Value bits = b_.integer(0);
      for (int64_t i = 0; i < kEntryBits; ++i) {
        const Value rank = b_.at(ranks, with(Op::Add, with(Op::Mul, entry, kEntryBits), i));
        bits = b_.compute(Op::Or, {bits, with(Op::Shl, bitOf(rank, level), i)});
      }
      const Value before = combineBy(b_, Op::Add, b_.compute(Op::Popcount, {bits})).before[0];
      const Value item = b_.compute(Op::Or, {with(Op::Shl, before, kEntryBits), bits});
      return b_.emit(Store{
          .index = placeOf(level, entry), .item = item, .guard = b_.boolean(true), .into = matrix, .slots = size});
    })[0];
  }

  Value onesBefore(Value level, Value position) const {
    const Value entry = b_.at(matrix_, placeOf(level, with(Op::Shr, position, kEntryShift)));
    const Value own = b_.compute(Op::Shl, {b_.integer(1), with(Op::And, position, kEntryBits - 1)});
    const Value lower = b_.compute(Op::And, {entry, with(Op::Add, own, -1)});
    return b_.compute(Op::Add, {with(Op::Shr, entry, kEntryBits), b_.compute(Op::Popcount, {lower})});
  }

  /// Where the first rank with that bit, from the position on, stands at the next level.
  Value movedTo(Value level, Value position, bool bit) const {
    const Value ones = onesBefore(level, position);
    return bit ? b_.compute(Op::Add, {minus(length_, onesBefore(level, length_)), ones}) : minus(position, ones);
  }

  Value partitioned(Value ranks, Value level) const {
    return b_.pass(length_, [&](Value position) {
      const Value rank = b_.at(ranks, position);
      const Value place = b_.select(b_.cast(Scalar::Bool, bitOf(rank, level)), movedTo(level, position, true),
                                    movedTo(level, position, false));
      return b_.emit(Store{.index = place, .item = rank, .guard = b_.boolean(true), .slots = length_});
    })[0];
  }

  Builder& b_;
  Value length_, entries_, highest_, matrix_;
};

/// Whether the buffers serve only loads that a position runs a few times.
bool areSeldomRead(const Module& module, const Region& region, const ValueSet& buffers) {
  return !buffers.hasAnyOf(region.results) && std::ranges::all_of(region.body, [&](const Stmt* stmt) {
    if (stmt->is<Load>() || !buffers.hasAnyOf(stmt->inputs)) return true;
    const bool isShort = stmt->is<Pass>() && module.boundsOf(stmt->operands[0]).most <= tuning::kShortRow;
    const auto seldom = [&](const Region* inner) { return areSeldomRead(module, *inner, buffers); };
    return (isShort || stmt->is<If>()) && std::ranges::all_of(stmt->regions, seldom);
  });
}

/// Copies the map's body, with views in place of the sorts of windows.
class Ranker : public ViewReader {
 public:
  Ranker(Builder& builder, const Map& map, const TopLevel& top)
      : ViewReader(builder), map_(map), windows_(m_, map.body) {
    for (const Stmt* stmt : map.body.body) {
      if (sortsWindow(*stmt)) sortWhole(*stmt, top);
    }
  }

 protected:
  Values rewrite(const Stmt& stmt) override {
    const auto found = wholes_.find(&stmt);
    if (found == wholes_.end()) return ViewReader::rewrite(stmt);
    const Value start = mapped(map_.body.params[0]);
    const Value length = stmt.as<Sort>()->length;
    return b_.map(length, [&](Value rank) {
      return b_.at(found->second.sorted,
                   found->second.matrix.select(start, b_.compute(Op::Add, {start, length}), rank));
    });
  }

 private:
  struct Whole {
    Values sorted;
    WaveletMatrix matrix;
  };

  const Windows::Window* windowOf(Value column) const {
    const auto found = std::ranges::find(windows_.all(), m_.definitionOf(column), &Windows::Window::stmt);
    return found == windows_.all().end() ? nullptr : &*found;
  }

  bool sortsWindow(const Stmt& stmt) const {
    const auto* sort = stmt.as<Sort>();
    if (!sort || stmt.effects.fails || !areSeldomRead(m_, map_.body, ValueSet(stmt.results))) return false;
    const auto isWindow = [&](Value column) {
      const Windows::Window* window = windowOf(column);
      const auto* store = m_.definedBy<Store>(m_.originOf(column));
      return window && window->pass().length == sort->length && store && !store->slots &&
             store->index == window->pass().body.params[0] && windows_.slides(store->item) &&
             std::ranges::all_of(window->pass().body.body,
                                 [](const Stmt* s) { return !s->positional || s->is<Store>(); });
    };
    const Values captured = join(capturedBy(sort->order), {sort->length});
    return std::ranges::all_of(sort->columns, isWindow) && !windows_.definesAnyOf(captured);
  }

  void sortWhole(const Stmt& stmt, const TopLevel& top) {
    const Sort& sort = *stmt.as<Sort>();
    const Value last = b_.compute(Op::Add, {map_.length, b_.integer(-1)});
    const Value length = b_.select(b_.compute(Op::Lt, {b_.integer(0), b_.compute(Op::Min, {map_.length, sort.length})}),
                                   b_.compute(Op::Add, {last, sort.length}), b_.integer(0));
    const Region item = b_.overPositions([&](Value index) {
      Values fields;
      for (const Value column : sort.columns) {
        Rewriter scope(b_);
        windows_.bindItem(scope, b_, *windowOf(column), index);
        fields.push_back(scope.mapped(m_.definedBy<Store>(m_.originOf(column))->item));
      }
      return join(fields, {index});
    });
    const Values columns = storeEach(b_, {length, item}, &top);
    Values sorted = b_.emit(Sort{sort.by, length, columns, orderWithPositions(sort, item.results)});
    const Value positions = sorted.pop_back_val();
    const Value ranks = b_.pass(length, [&](Value rank) {
      return b_.emit(Store{.index = b_.at(positions, rank), .item = rank, .guard = b_.boolean(true), .slots = length});
    })[0];
    wholes_.try_emplace(&stmt, sorted, WaveletMatrix(b_, ranks, length));
  }

  /// The order of items whose last field, their position, takes no part in it.
  Region orderWithPositions(const Sort& sort, const Values& fields) {
    const bool takesTwo = sort.by == Sort::By::Comparison;
    return b_.region(m_.typesOf(takesTwo ? join(fields, fields) : fields), [&](Values params) {
      params.pop_back();
      if (takesTwo) params.erase(params.begin() + std::ssize(sort.columns));
      return ir::apply(b_, sort.order, params);
    });
  }

  const Map& map_;
  Windows windows_;
  std::unordered_map<const Stmt*, Whole> wholes_;
};

}  // namespace

Region rankWindows(Builder& builder, const Map& map, const TopLevel& top) {
  Module& module = builder.module();
  if (std::ranges::none_of(map.body.body, &Stmt::is<Sort>) || Windows(module, map.body).all().empty()) return map.body;
  const Map hoisted{map.length, top.hoist(map.length, map.body)};
  Ranker ranker(builder, hoisted, top);
  return withoutDeadCode(module, builder.overPositions([&](Value row) { return ranker.apply(hoisted.body, {row}); }));
}

}  // namespace pipec::passes::lift
