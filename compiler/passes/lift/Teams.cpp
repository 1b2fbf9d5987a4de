#include "compiler/passes/lift/Teams.h"

#include <algorithm>

#include "compiler/ir/Monoid.h"
#include "compiler/ir/Phases.h"
#include "compiler/ir/RowPass.h"
#include "compiler/ir/Tuning.h"
#include "compiler/ir/ValueSet.h"
#include "compiler/passes/Passes.h"
#include "compiler/passes/lift/Columns.h"
#include "compiler/passes/lift/SortedReads.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

/// A loop may be cut short by a failure, which threads see at different times. They would then disagree on what to do
/// next, so only an item's own code may have one.
bool suitsTeams(const Module& module, const Stmt& stmt) {
  const auto* pass = stmt.as<Pass>();
  if (!pass && !stmt.is<Sort>()) {
    return stmt.is<Map>() || (!stmt.effects.loops && !stmt.effects.passes &&
                              std::ranges::all_of(module.typesOf(stmt.results), &Type::isScalar));
  }
  if (pass && (phasesOf(pass->body).sequential || storesByLoops(module, stmt))) return false;
  return !pass || (std::ranges::all_of(pass->body.body, [&](const Stmt* inner) {
    return !inner->positional ||
           (!inner->effects.loops && (!inner->is<Accumulate>() || isAtomic(module, *inner->as<Accumulate>())));
  }));
}

/// What a row asks of its team, in top-level terms.
struct Needs {
  Term width, longest, bytes, paysToSelect;
  std::map<const Stmt*, SortedReads> sorts;
  /// Conditions from outside the row that spare its items a loop, as that a view has been stored does.
  Values assumed;

  bool add(const Stmt& sort, const Region& body, Extents& extents) {
    const std::optional<SortedReads> reads = readsOf(sort, body, extents);
    const std::optional<Extent> extent = extents.of(sort.as<Sort>()->length);
    if (!reads || !extent) return false;
    if (reads->first) width = max(width, reads->first->count);
    if (!reads->places.empty()) width = max(width, extent->usual);
    longest = max(longest, extent->most);
    bytes = bytes + reads->bytes();
    paysToSelect = paysToSelect & reads->pays();
    return sorts.emplace(&sort, *reads).second;
  }

  bool add(const Pass& pass, const Values& results, const Region& body, Extents& extents) {
    const std::optional<Extent> extent = extents.of(pass.length);
    if (!extent) return false;
    width = max(width, extent->usual);
    longest = max(longest, extent->most);
    const Module& module = width.b->module();
    for (const auto [result, yielded] : llvm::zip_equal(results, pass.body.results)) {
      if (!module.typeOf(result).stored || llvm::is_contained(body.results, result)) continue;
      const std::optional<Extent> items = extents.of(capacityOf(module, pass, yielded));
      if (!items) return false;
      const Term own = max(min(items->most, kMostTeamBytes + 1), 0) * bytesOf(module.scalarOf(result));
      bytes = bytes + (groupsOf(own, kBufferAlignment) * kBufferAlignment);
    }
    return true;
  }
};

/// Copies a row's code with its passes shared, and with selections in place of its sorts.
class Sharer : public ViewReader {
 public:
  Sharer(Builder& builder, const Needs& needs, Value row)
      : ViewReader(builder), needs_(needs), sharing_{b_.compute(Op::Mul, {row, max(needs.width, 1)})} {
    bind(needs.assumed, Values(needs.assumed.size(), b_.boolean(true)));
  }

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (!nested()) walk({&stmt}, [&](const Stmt& inner) { selectFor(inner); });
    if (const auto* load = stmt.as<Load>(); load && positions_.contains(placeOf(*load))) {
      const Values item = selections_.at(m_.definitionOf(load->buffer)).itemAt(positions_.at(placeOf(*load)));
      return {item[m_.positionOf(load->buffer)]};
    }
    if (nested() || (!stmt.is<Pass>() && !stmt.is<Sort>())) return ViewReader::rewrite(stmt);
    Node node = copy(stmt);
    if (auto* sort = std::get_if<Sort>(&node)) return select(stmt, std::move(*sort));
    std::get<Pass>(node).sharing = sharing_;
    return b_.emit(std::move(node));
  }

 private:
  using Place = std::pair<const Stmt*, Value>;

  Place placeOf(const Load& load) const { return {m_.definitionOf(load.buffer), load.index}; }

  /// Gives views of the first items, if any loop reads those.
  Values select(const Stmt& stmt, Sort sort) {
    const Value length = sort.length;
    const Selection& selection = selections_.try_emplace(&stmt, b_, std::move(sort), sharing_).first->second;
    const std::optional<Heaps>& first = needs_.sorts.at(&stmt).first;
    if (!first) return m_.zerosLike(stmt.results);
    const Value positions = selection.leaders(*first);
    return b_.map(length, [&](Value place) { return selection.itemAt(read(positions, place)); });
  }

  void selectFor(const Stmt& reader) {
    if (!reader.is<Load>()) return;
    const Place place = placeOf(*reader.as<Load>());
    const auto sort = needs_.sorts.find(place.first);
    if (sort == needs_.sorts.end() || !sort->second.places.contains(place.second) || positions_.contains(place)) return;
    const Selection& selection = selections_.at(place.first);
    const Value previous = sort->second.places.at(place.second);
    // Nothing comes before the first place.
    const bool follows = previous && m_.boundsOf(mapped(previous)).isNatural();
    positions_[place] = follows ? selection.positionAfter(positions_.at({place.first, previous}))
                                : selection.positionOf(mapped(place.second));
  }

  const Needs& needs_;
  Pass::Sharing sharing_;
  std::map<const Stmt*, Selection> selections_;
  std::map<Place, Term> positions_;
};

std::optional<Needs> needsOf(Builder& b, const Region& body, Extents& extents) {
  const Term zero{&b, b.integer(0)};
  Needs needs{zero, zero, zero, zero.like(b.boolean(true))};
  for (const Stmt* stmt : body.body) {
    if (stmt->is<Sort>() && !needs.add(*stmt, body, extents)) return std::nullopt;
    if (stmt->is<Pass>() && !needs.add(*stmt->as<Pass>(), stmt->results, body, extents)) return std::nullopt;
  }
  const ValueSet outer(capturedBy(body));
  walk(body.body, [&](const Stmt& stmt) {
    if (stmt.is<If>() && outer.has(stmt.operands[0]) && !effectsOf(stmt.regions[0]->body).passes &&
        effectsOf(stmt.regions[1]->body).passes && !llvm::is_contained(needs.assumed, stmt.operands[0]))
      needs.assumed.push_back(stmt.operands[0]);
  });
  return needs;
}

Values emitPass(Builder& b, Value rows, const Region& body, const Needs& needs) {
  Region shared = b.overPositions([&](Value row) {
    Values results = Sharer(b, needs, row).apply(body, {row});
    for (Value& result : results) {
      if (b.module().typeOf(result).isScalar()) result = b.store(row, {result})[0];
    }
    return results;
  });
  return b.emit(Pass{rows, withoutDeadCode(b.module(), std::move(shared)), {}, Pass::Team{needs.width, needs.bytes}});
}

}  // namespace

bool storesByLoops(const Module& module, const Stmt& stmt) {
  return stmt.is<Pass>() && onlyStores(*stmt.regions[0]) &&
         !std::ranges::all_of(module.typesOf(stmt.results), &Type::isScalar) &&
         std::ranges::any_of(stmt.regions[0]->body, &Stmt::is<Pass>);
}

Values storeRow(ViewReader& reader, Builder& builder, const Values& views, Value length, Value start, Value slots) {
  return builder.pass(length, [&](Value index) {
    const Value place = builder.compute(Op::Add, {index, start});
    Values buffers;
    for (const Value view : views) {
      buffers.append(builder.emit(
          Store{.index = place, .item = reader.read(view, index), .guard = builder.boolean(true), .slots = slots}));
    }
    return buffers;
  });
}

std::optional<Values> emitByTeams(Builder& builder, Value rows, const Region& body,
                                  const std::function<Values()>& otherwise) {
  const Module& module = builder.module();
  if (!std::ranges::all_of(body.body, [&](const Stmt* stmt) { return suitsTeams(module, *stmt); })) return std::nullopt;
  // A team would take one item from each cache line of a column.
  const RowCode code(builder, rows, body.params[0], body.body);
  const auto scansColumn = [&](const Stmt* stmt) {
    return stmt->is<Pass>() && !phasesOf(*stmt->regions[0]).scans.empty() && walksColumn(code, *stmt);
  };
  if (!holds<Sort>(body.body) && std::ranges::any_of(body.body, scansColumn)) return std::nullopt;
  Extents extents(builder, rows, body);
  const std::optional<Needs> needs = needsOf(builder, body, extents);
  // Lifted, a single pass reads uneven rows once too, and in even shares.
  const bool readsAgain = needs && (!needs->sorts.empty() || std::ranges::count_if(body.body, &Stmt::is<Pass>) > 1);
  if (!needs || (extents.areUneven() && !readsAgain)) return std::nullopt;

  Term fits = extents.areBalanced();
  for (const Value condition : needs->assumed) fits = fits & condition;
  if (module.constantOf(needs->bytes) != 0) {
    const Term keepsBusy =
        atMost(needs->longest, tuning::kLongestRowOfFewTeams) | below(needs->longest.like(tuning::kFewTeams), rows);
    fits = fits & atMost(needs->bytes, kMostTeamBytes) & needs->paysToSelect & keepsBusy;
  }
  return builder.branch(fits, [&] { return emitPass(builder, rows, body, *needs); }, otherwise);
}

}  // namespace pipec::passes::lift
