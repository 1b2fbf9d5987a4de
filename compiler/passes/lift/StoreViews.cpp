#include "compiler/passes/lift/StoreViews.h"

#include <algorithm>
#include <utility>

#include "compiler/ir/Linear.h"
#include "compiler/ir/Monoid.h"
#include "compiler/ir/Tuning.h"
#include "compiler/passes/Failures.h"
#include "compiler/passes/Passes.h"
#include "compiler/passes/Views.h"
#include "compiler/passes/Work.h"
#include "compiler/passes/lift/Lift.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

bool holdsScalars(const Module& module, const Values& values) {
  return std::ranges::all_of(module.typesOf(values), &Type::isScalar);
}

/// Whether each item of the rows loads an item of its own from some buffer, which then bounds their number.
bool rowsWalkBuffer(const Module& module, const Region& row, const Region& item) {
  const ValueSet inRow = varyingIn(row);
  bool walks = false;
  walk(item.body, [&](const Stmt& stmt) {
    const auto* load = stmt.as<Load>();
    if (!load) return;
    const Linear index = linearize(module, load->index, [&](Value term) { return term > row.params[0]; });
    // Windows overlap, so the row must move the index by more than its own number.
    walks |= index.factors.contains(item.params[0]) && std::ranges::any_of(index.factors, [&](const auto& term) {
               if (term.first == row.params[0]) return term.second > 1;
               return term.first < item.params[0] && inRow.has(term.first);
             });
  });
  return walks;
}

class Storer {
 public:
  Storer(Builder& builder, const Reason& reason, const TopLevel* top)
      : b_(builder), m_(builder.module()), reason_(reason), top_(top) {}

  /// Nothing if the map stays as it is.
  Values run(const Map& map) {
    if (holdsScalars(m_, map.body.results)) return items(map);
    if (!top_) return {};
    const Values views = withRowValuesStored(map);
    const Values rows = withRowsStored(views.empty() ? map : *m_.definedBy<Map>(views[0]));
    return rows.empty() ? views : rows;
  }

  bool storesAlways() const { return storesAlways_; }

 private:
  Value atMost(Value value, int64_t limit) { return b_.compute(Op::Le, {value, b_.integer(limit)}); }
  bool never(Value condition) const { return m_.constantOf(condition) == 0; }

  /// Whether to spare so many reads of each of `length` items, which take that much work, is worth storing them.
  Value pays(int64_t work, double times, Value length) {
    if (!reason_.lookups) {
      const double repeats = std::min(times, tuning::kMostRepeats) - 1;
      return b_.boolean(static_cast<double>(work) * repeats > tuning::kCostOfStoring);
    }
    if (work < kLooping) return b_.boolean(false);
    return reason_.chain.links > tuning::kMostLinksToCopy ? b_.boolean(true)
                                                          : b_.compute(Op::Lt, {length, reason_.lookups});
  }

  /// The condition under which a view of scalars is stored.
  Value whenToStore(const Map& map) {
    const Demand& demand = reason_.demand;
    const bool isLongChain = demand.repeated && reason_.chain.links > tuning::kMostLinksToCopy;
    if (demand.repeated && costOf(map.body.body) > tuning::kCostTooGreatToCopy) return b_.boolean(true);
    // A load from a scattered place takes far longer than one in order, so it pays to have one array in place of
    // several.
    if (top_ && demand.gathered &&
        std::cmp_greater(std::ranges::count_if(map.body.body, &Stmt::is<Load>), map.body.results.size()))
      return b_.boolean(true);
    const int64_t work = workOf(m_, map.body);
    const bool loops = work >= kLooping;
    const Value worth = isLongChain ? b_.boolean(true) : pays(work, demand.times, map.length);
    if (never(worth) || (isLongChain && loops)) return worth;

    // In a row there may be a copy for every row. That is worth it only to save more than a constant factor.
    const bool savesMuch =
        isLongChain || (loops && (demand.inLongLoop || reason_.lookups || reason_.chain.looping > 1));
    if ((top_ || savesMuch) && isBounded(m_, map.length, map.body)) return worth;
    const Value fits =
        atMost(map.length, top_ && loops ? tuning::kLongestStoredAtTopLevel : tuning::kLongestStoredUnbounded);
    // To decide at run time leaves the readers with both ways, which a view without loops is seldom worth.
    const bool mayDecideLater = loops || (!top_ && demand.inLongLoop && !isLongChain);
    return mayDecideLater || m_.constantOf(fits) ? b_.compute(Op::And, {worth, fits}) : b_.boolean(false);
  }

  Values items(const Map& map) {
    const Value condition = whenToStore(map);
    storesAlways_ = m_.constantOf(condition) == 1;
    return never(condition) ? Values{} : store(map, condition, reason_.demand.whole);
  }

  Values store(const Map& map, Value condition, bool whole) {
    return storedView(b_, map, condition, whole, [&](const Map& quiet) { return storeEach(b_, quiet, top_); });
  }

  /// For a view of rows: stores what a row computes by loops before it has any item.
  Values withRowValuesStored(const Map& map) {
    const ValueSet varying = varyingIn(map.body);
    Values costly;
    for (const Stmt* stmt : map.body.body) {
      if (workOf(m_, *stmt, varying) >= kLooping && holdsScalars(m_, stmt->results)) costly.append(stmt->results);
    }
    if (costly.empty()) return {};
    const Map values{map.length, withoutDeadCode(m_, {map.body.params, map.body.body, costly})};
    const Value condition = whenToStore(values);
    if (never(condition)) return {};
    const Values arrays = store(values, condition, reason_.demand.whole);
    return b_.map(map.length, [&](Value row) { return Reloader(b_, costly, arrays, row).apply(map.body, {row}); });
  }

  /// The same for the items of the rows, which are laid end to end.
  Values withRowsStored(const Map& map) {
    std::map<Value, Value> replacements;
    for (const Stmt* row : map.body.body) {
      const auto isYielded = [&](Value column) { return llvm::is_contained(map.body.results, column); };
      if (!row->is<Map>() || !holdsScalars(m_, row->regions[0]->results) ||
          std::ranges::none_of(row->results, isYielded))
        continue;
      const Value worth = pays(workOf(m_, *row->regions[0]), reason_.demand.timesAcrossRows, map.length);
      if (never(worth)) continue;
      const Values rows =
          storeRows({map.length, {map.body.params, map.body.body, row->results}}, *row->as<Map>(), worth);
      for (const auto [column, stored] : llvm::zip(row->results, rows)) replacements[column] = stored;
    }
    if (replacements.empty()) return {};
    return b_.map(map.length, [&](Value row) {
      Values results = itemsOf(b_, map, row);
      ViewReader reader(b_);
      for (auto [result, old] : llvm::zip_equal(results, map.body.results)) {
        if (replacements.contains(old)) result = reader.read(replacements.at(old), row);
      }
      return results;
    });
  }

  /// `rows` yields the columns of `row`, which stands in its body.
  Values storeRows(const Map& rows, const Map& row, Value worth) {
    const Failures failures(b_, rows.body.body);
    if (!failures.canBeCaught()) return {};
    // A row that fails is still fetched through its own code, which reports that.
    Region quiet = b_.overPositions([&](Value number) {
      const Region code{rows.body.params, rows.body.body, join({row.length}, rows.body.results)};
      auto [results, failure] = failures.apply(withoutDeadCode(m_, code), {number});
      if (effectsOf(row.body.body).loops) results[0] = b_.select(failures.isNone(failure), results[0], b_.integer(0));
      return results;
    });
    const Value length = quiet.results[0];
    const Value width = withoutInvariants(b_, quiet, {length}).empty() ? length : Value{};
    const Values parts = b_.emit(Map{rows.length, quiet});
    const Value condition =
        mayAlwaysStore(rows, row) ? worth : b_.compute(Op::And, {worth, areFew(rows.length, parts[0], width)});
    storesAlways_ = m_.constantOf(condition) == 1;

    const Value count = b_.select(condition, rows.length, b_.integer(0));
    const Values flat = flattenRows(b_, {count, parts[0], {parts.begin() + 1, parts.end()}});
    const Values items = store(*m_.definedBy<Map>(flat.back()), b_.boolean(true), /*whole=*/false);
    return b_.map(rows.length, [&](Value number) {
      ViewReader reader(b_);
      const Values own = reader.apply(rows.body, {number});
      const Value start = width ? b_.compute(Op::Mul, {number, width}) : reader.read(flat[1], number);
      return b_.map(reader.mapped(row.length), [&](Value index) {
        const auto readAll = [&](const Values& arrays, Value at) {
          Values fields;
          for (const Value array : arrays) fields.push_back(reader.read(array, at));
          return fields;
        };
        return b_.branch(
            condition, [&] { return readAll(items, b_.compute(Op::Add, {start, index})); },
            [&] { return readAll(own, index); });
      });
    });
  }

  /// A product of two lengths may be huge. But to leave two links of a chain unstored would then take longer still.
  bool mayAlwaysStore(const Map& rows, const Map& row) const {
    if (rowsWalkBuffer(m_, rows.body, row.body) || reason_.chain.links > tuning::kMostLinksToCopy) return true;
    return reason_.chain.looping > 1 && reason_.demand.inLongLoop && isBounded(m_, rows.length, rows.body) &&
           isBounded(m_, row.length, row.body);
  }

  /// Whether generated rows have few enough items in all to be stored.
  Value areFew(Value rows, Value lengths, Value width) {
    const Value most = b_.integer(tuning::kLongestStoredAtTopLevel);
    if (width)
      return b_.compute(Op::Le, {rows, b_.compute(Op::FloorDiv, {most, b_.compute(Op::Max, {width, b_.integer(1)})})});
    const Value fewRows = b_.compute(Op::Le, {rows, most});
    const Value total = b_.pass(b_.select(fewRows, rows, b_.integer(0)), [&](Value row) {
      const Value length = ViewReader(b_).read(lengths, row);
      return combineBy(b_, Op::Add, b_.compute(Op::Min, {length, most})).total;
    })[0];
    return b_.compute(Op::And, {fewRows, b_.compute(Op::Lt, {total, most})});
  }

  Builder& b_;
  Module& m_;
  const Reason& reason_;
  const TopLevel* top_;
  bool storesAlways_ = false;
};

}  // namespace

Stored storeIfWorthwhile(Builder& builder, const Values& views, const Reason& reason, const TopLevel* top) {
  Module& module = builder.module();
  const Stmt* stmt = module.definitionOf(views.back());
  const auto isOwn = [&](Value view) { return module.definitionOf(view) == stmt; };
  if (!stmt || !stmt->is<Map>() || !std::ranges::all_of(views, isOwn)) return {views};

  Map map = *stmt->as<Map>();
  if (views != stmt->results) {
    map.body.results.clear();
    for (const Value view : views) map.body.results.push_back(stmt->regions[0]->results[module.positionOf(view)]);
    map.body = builder.overPositions([&](Value position) { return apply(builder, map.body, {position}); });
    map.body = withoutDeadCode(module, std::move(map.body));
  }
  Storer storer(builder, reason, top);
  const Values stored = storer.run(map);
  return {stored.empty() ? views : stored, storer.storesAlways()};
}

}  // namespace pipec::passes::lift
