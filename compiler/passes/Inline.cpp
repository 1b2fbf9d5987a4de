#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "compiler/ir/Guard.h"
#include "compiler/ir/Linear.h"
#include "compiler/passes/Passes.h"

namespace pipec::passes {
namespace {

using namespace ir;

/// Storing an item and loading it again takes about as long as this many instructions.
constexpr int64_t kCostOfStoring = 160;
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

class ReadOnce : public Rewriter {
 public:
  using Rewriter::Rewriter;

 protected:
  Values rewrite(const Stmt& stmt) override {
    Node node = copy(stmt);
    if (auto* load = std::get_if<Load>(&node)) load->once = true;
    return b_.emit(std::move(node));
  }
};

/// Views are rewritten before their readers, so the body that a read copies has no reads of views left in it.
class Inliner : public Rewriter {
 public:
  explicit Inliner(Builder& builder) : Rewriter(builder), rereads_(m_) {}

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (const auto* at = stmt.as<At>()) return {read(mapped(at->view), mapped(at->index))};
    if (const auto* load = stmt.as<Load>(); load && m_.typeOf(mapped(load->buffer)).isView()) {
      return {read(mapped(load->buffer), mapped(load->index))};
    }
    Node node = copy(stmt);
    if (auto* branch = std::get_if<If>(&node)) return choose(std::move(*branch));
    if (const auto* map = std::get_if<Map>(&node); map && !nested() && rereads_.contains(stmt) && worthStoring(*map)) {
      return store(*map);
    }
    return b_.emit(std::move(node));
  }

 private:
  Value read(Value array, Value index) {
    if (m_.typeOf(array).stored) return b_.at(array, index);
    if (const Values* choice = m_.operandsOf(array, Op::Select)) {
      const auto arm = [&](size_t operand) {
        return b_.region([&] { return Values{read((*choice)[operand], index)}; });
      };
      return choose({(*choice)[0], arm(1), arm(2)})[0];
    }
    const Stmt* map = m_.definitionOf(array);
    auto& [scope, items] = items_[{map, index}];
    if (items.empty() || !b_.isOpen(scope)) {
      items = itemsOf(*map->as<Map>(), index);
      scope = b_.scope();
    }
    return items[m_.positionOf(array)];
  }

  Values itemsOf(const Map& map, Value index) {
    return map.once ? ReadOnce(b_).apply(map.body, {index}) : ir::apply(b_, map.body, {index});
  }

  /// A view cannot leave the region that defines it, so arms that yield one come out of the branch, under guards.
  Values choose(If branch) {
    const std::vector<Type> types = m_.typesOf(join(branch.then.results, branch.otherwise.results));
    const bool mayStay = std::ranges::all_of(types, [&](Type t) { return t.isScalar() || (t.stored && !nested()); });
    if (mayStay || m_.constantOf(branch.condition)) return b_.emit(std::move(branch));

    const Values then = Guarded(b_, branch.condition).apply(branch.then, {});
    const Values otherwise = Guarded(b_, b_.negation(branch.condition)).apply(branch.otherwise, {});
    Values chosen;
    for (size_t i = 0; i < then.size(); ++i) {
      const bool buffers = !nested() && m_.typeOf(then[i]).stored && m_.typeOf(otherwise[i]).stored;
      chosen.push_back(buffers ? b_.emit(If{branch.condition, {{}, {}, {then[i]}}, {{}, {}, {otherwise[i]}}})[0]
                               : b_.select(branch.condition, then[i], otherwise[i]));
    }
    return chosen;
  }

  bool worthStoring(const Map& map) const {
    const Effects effects = effectsOf(map.body.body);
    const bool costly = effects.passes || effects.loops || costOf(map.body.body) > kCostOfStoring;
    const bool bounded = m_.constantOf(map.length).value_or(~Word{0}) <= kNegligibleLength || walksBuffer(m_, map.body);
    return costly && bounded && std::ranges::all_of(m_.typesOf(map.body.results), &Type::isScalar);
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
  /// For a map and an index: the scope in which its body was last copied, and what that yielded.
  std::map<std::pair<const Stmt*, Value>, std::pair<uint64_t, Values>> items_;
};

}  // namespace

void inlineViews(Module& module) { rewriteModule<Inliner>(module); }

}  // namespace pipec::passes
