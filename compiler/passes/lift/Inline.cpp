#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "compiler/ir/Size.h"
#include "compiler/passes/Passes.h"
#include "compiler/passes/Views.h"
#include "compiler/passes/lift/InnerTables.h"
#include "compiler/passes/lift/Lift.h"
#include "compiler/passes/lift/RowChains.h"
#include "compiler/passes/lift/StoreViews.h"
#include "compiler/passes/lift/Windows.h"

namespace pipec::passes {
namespace {

using namespace ir;
using namespace lift;

/// A share of a view that is too small to compute all its items for.
constexpr double kFewOfItems = 0.01;

/// Looks inside views too, which have no effects of their own.
bool holdsPasses(const Region& body) {
  bool found = false;
  walk(body.body, [&](const Stmt& stmt) { found |= stmt.effects.passes; });
  return found;
}

/// Views are rewritten before their readers, so the body that a read copies has no reads of views left in it. That
/// would copy a chain of views once for each link, so a view with nothing to lift or store waits until it is read.
class Inliner : public ViewReader {
 public:
  explicit Inliner(Builder& builder) : ViewReader(builder, Depth::TopLevel), demands_(m_), rows_(m_) {}

 protected:
  Values rewrite(const Stmt& stmt) override {
    requireFewOperations_();
    if (mayWait(stmt)) {
      // Code that is rewritten again may define the view with other values.
      items_.erase(items_.lower_bound({&stmt, Value{}}), items_.upper_bound({&stmt, Value{UINT32_MAX}}));
      waiting_.insert(&stmt);
      extendChain(stmt, {});
      return stmt.results;
    }
    const std::vector<std::pair<const Stmt*, Values>> unstored = storeLookedUp(stmt);
    const Values results = inlined(stmt);
    // The buffers serve this reader alone, and may not be in scope for the next.
    for (const auto& [view, arrays] : unstored) bind(view->results, arrays);
    const Demand* demand = demands_.of(stmt);
    return demand ? stored(stmt, results, {*demand, extendChain(stmt, *demand)}) : results;
  }

  Values rewriteRegion(const Stmt& owner, const Region& region, const Values& params) override {
    const bool repeats = owner.is<Map>() || owner.is<Pass>();
    const Value outer = repeats ? std::exchange(position_, params[0]) : position_;
    Values results = apply(region, params);
    position_ = outer;
    return results;
  }

 private:
  Values inlined(const Stmt& stmt) {
    if (const auto* at = stmt.as<At>(); at && waiting_.contains(m_.definitionOf(at->view))) return {readWaiting(*at)};
    if (nested() && stmt.is<Map>()) return nestedMap(stmt);
    if (!nested() && stmt.is<Sort>() && holdsPasses(stmt.as<Sort>()->order)) return sortWithInvariantsFirst(stmt);
    if (nested() || !(stmt.is<Map>() || stmt.is<Pass>() || stmt.is<Flatten>())) return ViewReader::rewrite(stmt);
    Node node = copy(stmt);
    if (const auto* flatten = std::get_if<Flatten>(&node)) return flat(stmt, *flatten);
    if (const auto* pass = std::get_if<Pass>(&node)) return b_.emit(Pass{pass->length, lift(pass->length, pass->body)});

    Map& map = std::get<Map>(node);
    map.body = withoutDeadCode(m_, map.body);
    if (hasFewRows(m_, map)) return separateRows(map);
    if (isMostlyRead(stmt)) map.body = rankWindows(b_, map, top_);
    if (const std::optional<Values> scanned = withWindowsScanned(stmt, map)) return *scanned;
    if (!rows_.handsOnPasses(stmt)) map.body = lift(map.length, map.body);
    return b_.emit(std::move(node));
  }

  /// What stands for the statement's results, once its views are stored if that is worthwhile.
  Values stored(const Stmt& stmt, Values results, const Reason& reason) {
    const Demand& demand = reason.demand;
    const auto first = stmt.is<Flatten>() ? results.begin() + kFirstFlatColumn : results.begin();
    if (first == results.end() || (!demand.repeated && demand.timesAcrossRows <= 1 && !reason.lookups)) return results;
    const auto [arrays, always] = storeIfWorthwhile(b_, {first, results.end()}, reason, topLevel());
    if (always) chains_.erase(&stmt);
    std::ranges::copy(arrays, first);
    return results;
  }

  /// Gives what stood for the views before.
  std::vector<std::pair<const Stmt*, Values>> storeLookedUp(const Stmt& reader) {
    std::vector<std::pair<const Stmt*, Values>> unstored;
    for (const Stmt* view : demands_.lookedUpBy(reader)) {
      unstored.emplace_back(view, mapped(view->results));
      Chain& chain = chains_[view];
      ++chain.links;
      const Reason reason{{}, chain, mapped(reader.operands[0])};
      bind(view->results, stored(*view, mapped(view->results), reason));
    }
    return unstored;
  }

  Values nestedMap(const Stmt& stmt) {
    Map map = std::get<Map>(copy(stmt));
    // A view would else hold each view that it reads as well as that one's code, and so double with each level.
    if (std::ranges::any_of(map.body.body, &Stmt::is<Map>)) map.body = withoutDeadCode(m_, map.body);
    const std::optional<Values> scanned = withWindowsScanned(stmt, map);
    if (scanned) return *scanned;
    if (position_ && isMostlyRead(stmt)) map.body = withInnerTables(b_, map, position_);
    return b_.emit(std::move(map));
  }

  /// False if only single items of the map are read.
  bool isMostlyRead(const Stmt& map) const {
    const Demand* demand = demands_.of(map);
    return demand && (demand->escapes || demand->times >= kFewOfItems);
  }

  std::optional<Values> withWindowsScanned(const Stmt& stmt, const Map& map) {
    if (!isMostlyRead(stmt) || !std::ranges::all_of(m_.typesOf(map.body.results), &Type::isScalar)) return std::nullopt;
    return scanWindows(b_, map, demands_.of(stmt)->whole, topLevel());
  }

  Chain extendChain(const Stmt& stmt, const Demand& demand) {
    Chain longest;
    for (const Value view : stmt.is<Map>() ? join(stmt.inputs, stmt.regions[0]->results) : stmt.inputs) {
      const auto found = chains_.find(m_.definitionOf(view));
      if (found == chains_.end()) continue;
      longest = {std::max(longest.links, found->second.links), std::max(longest.looping, found->second.looping)};
    }
    longest.links += demand.repeated ? 1 : 0;
    longest.looping += demand.repeated && demand.loops ? 1 : 0;
    return chains_[&stmt] = longest;
  }

  bool mayWait(const Stmt& stmt) const {
    const auto* map = stmt.as<Map>();
    const Demand* demand = demands_.of(stmt);
    return map && !map->once && demand && !demand->repeated && !demand->escapes && !demand->lookedUp &&
           demands_.lookedUpBy(stmt).empty() && !holdsPasses(map->body) && !rows_.takesPasses(stmt) &&
           std::ranges::all_of(m_.typesOf(map->body.results), &Type::isScalar);
  }

  Value readWaiting(const At& at) {
    const Stmt* map = m_.definitionOf(at.view);
    const Value index = mapped(at.index);
    auto& [scope, items] = items_[{map, index}];
    if (items.empty() || !b_.isOpen(scope)) {
      items = apply(map->as<Map>()->body, {index});
      scope = b_.scope();
    }
    return items[m_.positionOf(at.view)];
  }

  /// Rewrites what `hoist` emits, which then stands at top level and so may have rows to lift in turn.
  Region withInvariantsRewritten(const std::function<Region()>& hoist) {
    Region rest;
    const Region invariants = b_.region([&] {
      rest = hoist();
      return Values{};
    });
    run(invariants.body);
    return rest;
  }

  Values sortWithInvariantsFirst(const Stmt& stmt) {
    Sort sort = std::get<Sort>(copy(stmt));
    sort.order = withoutDeadCode(m_, sort.order);
    sort.order = withInvariantsRewritten([&] { return hoistInvariants(b_, sort); });
    return b_.emit(copy(*m_.add(std::move(sort), {})));
  }

  Region hoisted(Value rows, const Region& body) {
    const Region rest = withInvariantsRewritten([&] { return hoistInvariants(b_, rows, withoutDeadCode(m_, body)); });
    return std::get<Map>(copy(*m_.add(Map{rows, rest}, {}))).body;
  }

  Region lift(Value rows, const Region& body) {
    return holdsPasses(body) ? liftRows(b_, rows, hoisted(rows, body)) : body;
  }

  Values flat(const Stmt& stmt, const Flatten& node) {
    return flattenRows(b_, node, rows_.isStored(stmt), rows_.takesPasses(stmt) ? top_.hoist : nullptr);
  }

  Values storeRows(const Map& rows, Value width) {
    const Value lengths = b_.map(rows.length, [&](Value) { return Values{width}; })[0];
    const Values flat = flattenRows(b_, {rows.length, lengths, b_.emit(rows)}, /*isStored=*/true, top_.hoist);
    return b_.pass(flat[0], [&](Value position) {
      Values items;
      for (const Value column : llvm::drop_begin(flat, kFirstFlatColumn)) items.push_back(read(column, position));
      return b_.store(position, items);
    });
  }

  const TopLevel* topLevel() const { return nested() ? nullptr : &top_; }

  Values separateRows(const Map& map) {
    std::vector<Values> rows(m_.constantOf(map.length).value_or(0));
    for (int64_t i = 0; i < std::ssize(rows); ++i) rows[i] = apply(map.body, {b_.integer(i)});
    return b_.map(map.length, [&](Value row) {
      Values items = rows[0];
      for (int64_t i = 1; i < std::ssize(rows); ++i) {
        items = b_.select(b_.compute(Op::Eq, {row, b_.integer(i)}), rows[i], items);
      }
      return items;
    });
  }

  Demands demands_;
  RowChains rows_;
  Value position_;  ///< Of the innermost map or pass that is being copied.
  TopLevel top_{std::bind_front(&Inliner::hoisted, this), std::bind_front(&Inliner::lift, this),
                std::bind_front(&Inliner::storeRows, this)};
  std::function<void()> requireFewOperations_ = operationLimitFor(m_);
  std::unordered_set<const Stmt*> waiting_;
  std::unordered_map<const Stmt*, Chain> chains_;  ///< Of the views that are not stored.
  /// For a waiting map and an index: the scope in which its body was last rewritten, and what that yielded.
  std::map<std::pair<const Stmt*, Value>, std::pair<uint64_t, Values>> items_;
};

}  // namespace

void inlineViews(Module& module) {
  rewriteModule<Inliner>(module);
  abandonLeftoverClaims(module);
  removeDeadCode(module);
  storeViewsAtTopLevel(module);
}

}  // namespace pipec::passes
