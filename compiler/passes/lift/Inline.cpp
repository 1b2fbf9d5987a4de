#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "compiler/ir/Linear.h"
#include "compiler/ir/Size.h"
#include "compiler/ir/Tuning.h"
#include "compiler/passes/Passes.h"
#include "compiler/passes/Views.h"
#include "compiler/passes/lift/Lift.h"

namespace pipec::passes {
namespace {

using namespace ir;

/// Among the results of a `Flatten`.
constexpr size_t kFirstFlatColumn = 2;

/// Finds out how each map is used.
class Reads {
 public:
  explicit Reads(const Module& module) : module_(module) { scan(module.body, 0); }

  /// Whether its items would be computed more than once.
  bool areRepeated(const Stmt& map) const { return maps_.contains(&map) && maps_.at(&map).repeated; }
  /// Whether it is used only by reading each item once.
  bool areSingle(const Stmt& map) const {
    return maps_.contains(&map) && !maps_.at(&map).repeated && !maps_.at(&map).escapes;
  }

 private:
  struct Use {
    int loopsAround = 0;
    Value firstIndex;
    bool repeated = false;
    bool escapes = false;
  };

  void scan(const Block& block, int loops) {
    for (const Stmt* stmt : block) {
      if (stmt->is<Map>() || stmt->is<Flatten>()) maps_[stmt].loopsAround = loops;
      const auto* at = stmt->as<At>();
      at ? noteRead(*at, loops) : noteEscapes(stmt->operands);
      for (const Region* region : stmt->regions) {
        scan(region->body, stmt->is<If>() ? loops : loops + 1);
        noteEscapes(region->results);
      }
    }
  }

  Use* useOf(Value view) {
    const auto found = maps_.find(module_.definitionOf(view));
    if (found == maps_.end()) return nullptr;
    return found->first->is<Flatten>() && module_.positionOf(view) < kFirstFlatColumn ? nullptr : &found->second;
  }

  void noteRead(const At& at, int loops) {
    Use* use = useOf(at.view);
    if (!use || loops == use->loopsAround) return;
    if (!use->firstIndex) use->firstIndex = at.index;
    use->repeated |= use->firstIndex != at.index || loops > use->loopsAround + 1;
  }

  void noteEscapes(const Values& values) {
    for (const Value value : values) {
      if (Use* use = useOf(value)) use->escapes = true;
    }
  }

  const Module& module_;
  std::unordered_map<const Stmt*, Use> maps_;
};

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
  explicit Inliner(Builder& builder) : ViewReader(builder, Depth::TopLevel), reads_(m_) {}

 protected:
  Values rewrite(const Stmt& stmt) override {
    requireFewOperations_();
    if (stmt.is<Map>()) links_[&stmt] = linksBehind(stmt) + (reads_.areRepeated(stmt) ? 1 : 0);
    if (mayWait(stmt)) {
      // Code that is rewritten again may define the view with other values.
      items_.erase(items_.lower_bound({&stmt, Value{}}), items_.upper_bound({&stmt, Value{UINT32_MAX}}));
      waiting_.insert(&stmt);
      return stmt.results;
    }
    if (const auto* at = stmt.as<At>(); at && waiting_.contains(m_.definitionOf(at->view))) return {readWaiting(*at)};
    if (nested() && stmt.is<Map>()) return withoutReadViews(stmt);
    if (!nested() && stmt.is<Sort>() && holdsPasses(stmt.as<Sort>()->order)) return sortWithInvariantsFirst(stmt);
    if (nested() || !(stmt.is<Map>() || stmt.is<Pass>() || stmt.is<Flatten>())) return ViewReader::rewrite(stmt);
    Node node = copy(stmt);
    if (const auto* flatten = std::get_if<Flatten>(&node)) return flat(stmt, *flatten);
    if (const auto* pass = std::get_if<Pass>(&node)) return b_.emit(Pass{pass->length, lift(pass->length, pass->body)});

    Map& map = std::get<Map>(node);
    map.body = withoutDeadCode(m_, map.body);
    if (hasFewRows(m_, map)) return separateRows(map);
    map.body = lift(map.length, map.body);
    if (!reads_.areRepeated(stmt) || !worthStoring(map, links_[&stmt])) return b_.emit(std::move(node));
    links_.erase(&stmt);
    return store(map);
  }

 private:
  /// A view would else hold each view that it reads as well as that one's code, and so double with each level.
  Values withoutReadViews(const Stmt& stmt) {
    Map map = std::get<Map>(copy(stmt));
    if (std::ranges::any_of(map.body.body, &Stmt::is<Map>)) map.body = withoutDeadCode(m_, map.body);
    return b_.emit(std::move(map));
  }

  int linksBehind(const Stmt& map) const {
    int most = 0;
    for (const Value input : map.inputs) {
      const auto found = links_.find(m_.definitionOf(input));
      if (found != links_.end()) most = std::max(most, found->second);
    }
    return most;
  }

  bool mayWait(const Stmt& stmt) const {
    const auto* map = stmt.as<Map>();
    return map && !map->once && reads_.areSingle(stmt) && !holdsPasses(map->body) &&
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

  Values flat(const Stmt& stmt, const Flatten& node) {
    Values results = flattenRows(b_, node);
    const auto* items = results.size() > kFirstFlatColumn ? m_.definedBy<Map>(results.back()) : nullptr;
    if (!items || !reads_.areRepeated(stmt) || !worthStoring(*items)) return results;
    const Values buffers = store(*items);
    for (size_t i = kFirstFlatColumn; i < results.size(); ++i) results[i] = buffers[m_.positionOf(results[i])];
    return results;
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

  Region lift(Value rows, const Region& body) {
    if (!holdsPasses(body)) return body;
    const Region rest = withInvariantsRewritten([&] { return hoistInvariants(b_, rows, withoutDeadCode(m_, body)); });
    return liftRows(b_, rows, std::get<Map>(copy(*m_.add(Map{rows, rest}, {}))).body);
  }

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

  bool worthStoring(const Map& map, int links = 0) const {
    const Effects effects = effectsOf(map.body.body);
    const bool costly = effects.passes || effects.loops || costOf(map.body.body) > tuning::kCostOfStoring ||
                        links > tuning::kMostLinksToCopy;
    const bool bounded =
        m_.constantOf(map.length).value_or(~Word{0}) <= tuning::kLongestStoredUnbounded || walksBuffer(m_, map.body);
    const bool tooLarge = costOf(map.body.body) > tuning::kCostTooGreatToCopy;
    return ((costly && bounded) || tooLarge) && std::ranges::all_of(m_.typesOf(map.body.results), &Type::isScalar);
  }

  Values store(const Map& map) {
    return b_.pass(map.length, [&](Value position) { return b_.store(position, itemsOf(map, position)); });
  }

  Reads reads_;
  std::function<void()> requireFewOperations_ = operationLimitFor(m_);
  std::unordered_set<const Stmt*> waiting_;
  /// For a map that is not stored: how many such maps with repeated reads lead to it, one through another.
  std::unordered_map<const Stmt*, int> links_;
  /// For a waiting map and an index: the scope in which its body was last rewritten, and what that yielded.
  std::map<std::pair<const Stmt*, Value>, std::pair<uint64_t, Values>> items_;
};

}  // namespace

void inlineViews(Module& module) { rewriteModule<Inliner>(module); }

}  // namespace pipec::passes
