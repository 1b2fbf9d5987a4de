#include <algorithm>
#include <set>
#include <unordered_map>

#include "compiler/ir/Linear.h"
#include "compiler/passes/Passes.h"
#include "compiler/passes/Views.h"
#include "compiler/passes/lift/Lift.h"

namespace pipec::passes {
namespace {

using namespace ir;

/// Storing an item and loading it again takes about as long as this many instructions.
constexpr int64_t kCostOfStoring = 160;
/// Views that each read the one before twice can double in size at every step. Past this, memory is the lesser evil.
constexpr int64_t kCostTooGreatToCopy = 5000;
constexpr Word kNegligibleLength = 1 << 12;

/// Finds the maps whose items would be computed more than once.
class Rereads {
 public:
  explicit Rereads(const Module& module) : module_(module) { scan(module.body, 0); }

  bool contains(const Stmt& map) const { return reread_.contains(&map); }

 private:
  void scan(const Block& block, int loops) {
    for (const Stmt* stmt : block) {
      if (stmt->is<Map>()) loopsAround_[stmt] = loops;
      if (const auto* at = stmt->as<At>()) note(module_.definitionOf(at->view), at->index, loops);
      for (const Region* region : stmt->regions) scan(region->body, stmt->is<If>() ? loops : loops + 1);
    }
  }

  void note(const Stmt* map, Value index, int loops) {
    const auto around = loopsAround_.find(map);
    if (around == loopsAround_.end() || loops == around->second) return;
    if (firstIndex_.emplace(map, index).first->second != index || loops > around->second + 1) reread_.insert(map);
  }

  const Module& module_;
  std::unordered_map<const Stmt*, int> loopsAround_;
  std::unordered_map<const Stmt*, Value> firstIndex_;
  std::set<const Stmt*> reread_;
};

/// Looks inside views too, which have no effects of their own.
bool holdsPasses(const Region& body) {
  bool found = false;
  walk(body.body, [&](const Stmt& stmt) { found |= stmt.effects.passes; });
  return found;
}

/// Views are rewritten before their readers, so the body that a read copies has no reads of views left in it.
class Inliner : public ViewReader {
 public:
  explicit Inliner(Builder& builder) : ViewReader(builder, Depth::TopLevel), rereads_(m_) {}

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (nested() || !(stmt.is<Map>() || stmt.is<Pass>() || stmt.is<Flatten>())) return ViewReader::rewrite(stmt);
    Node node = copy(stmt);
    if (const auto* flatten = std::get_if<Flatten>(&node)) return flattenRows(b_, *flatten);
    if (const auto* pass = std::get_if<Pass>(&node)) return b_.emit(Pass{pass->length, lift(pass->length, pass->body)});

    Map& map = std::get<Map>(node);
    map.body = withoutDeadCode(m_, map.body);
    if (hasFewRows(m_, map)) return separateRows(map);
    map.body = lift(map.length, map.body);
    return rereads_.contains(stmt) && worthStoring(map) ? store(map) : b_.emit(std::move(node));
  }

 private:
  Region lift(Value rows, const Region& body) {
    if (!holdsPasses(body)) return body;
    Region rest;
    const Region invariants = b_.region([&] {
      rest = hoistInvariants(b_, rows, withoutDeadCode(m_, body));
      return Values{};
    });
    // These now stand at top level, so they may have rows to lift in turn.
    run(invariants.body);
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

  bool worthStoring(const Map& map) const {
    const Effects effects = effectsOf(map.body.body);
    const bool costly = effects.passes || effects.loops || costOf(map.body.body) > kCostOfStoring;
    const bool bounded = m_.constantOf(map.length).value_or(~Word{0}) <= kNegligibleLength || walksBuffer(m_, map.body);
    const bool tooLarge = costOf(map.body.body) > kCostTooGreatToCopy;
    return ((costly && bounded) || tooLarge) && std::ranges::all_of(m_.typesOf(map.body.results), &Type::isScalar);
  }

  Values store(const Map& map) {
    return b_.pass(map.length, [&](Value position) {
      Values buffers;
      for (const Value item : itemsOf(map, position))
        buffers.push_back(b_.emit(Store{position, item, b_.boolean(true)})[0]);
      return buffers;
    });
  }

  Rereads rereads_;
};

}  // namespace

void inlineViews(Module& module) { rewriteModule<Inliner>(module); }

}  // namespace pipec::passes
