#include "compiler/passes/Merge.h"

#include <algorithm>
#include <unordered_map>

#include "compiler/ir/Guard.h"
#include "compiler/ir/Linear.h"
#include "compiler/ir/Monoid.h"

namespace pipec::passes {
namespace {

using namespace ir;

/// The statement in the pass's body that gives this result of the pass; null if it is no result of it.
const Stmt* originOf(const Module& module, const Stmt& pass, Value value) {
  if (module.definitionOf(value) != &pass) return nullptr;
  return module.definitionOf(pass.as<Pass>()->body.results[module.positionOf(value)]);
}

/// Copies the later pass's body, with stored items in place of loads.
class Forwarder : public Guarded {
 public:
  using Guarded::Guarded;

  std::unordered_map<Value, Value> itemOf;

 protected:
  Values rewrite(const Stmt& stmt) override {
    const auto* load = stmt.as<Load>();
    const auto found = load ? itemOf.find(load->buffer) : itemOf.end();
    return found == itemOf.end() ? Guarded::rewrite(stmt) : Values{found->second};
  }
};

/// None if `user` only loads, at the later pass's position `own`, what the earlier one stores at `position`.
std::optional<Obstacle> obstacleIn(const Module& module, const Stmt& earlier, const Stmt& user, Value own,
                                   Value position) {
  const auto isResult = [&](Value value) { return module.definitionOf(value) == &earlier; };
  if (std::ranges::any_of(user.regions, [&](const Region* r) { return std::ranges::any_of(r->results, isResult); }))
    return Obstacle::NeedsTotal;
  const auto result = std::ranges::find_if(user.operands, isResult);
  if (result == user.operands.end()) return {};
  if (module.typeOf(*result).isScalar()) return Obstacle::NeedsTotal;
  const auto* load = user.as<Load>();
  const auto* store = originOf(module, earlier, *result)->as<Store>();
  if (!load || !store || store->into) return Obstacle::NeedsArray;
  if (store->pinned) return Obstacle::Pinned;
  if (load->index != own || store->index != position) return Obstacle::OtherPositions;
  return {};
}

}  // namespace

bool uses(const Stmt& user, const Stmt& pass) {
  return std::ranges::any_of(pass.results, [&](Value value) { return std::ranges::binary_search(user.inputs, value); });
}

std::variant<Alignment, Obstacle> align(const Module& module, const Stmt& earlier, const Stmt& later) {
  const Pass& first = *earlier.as<Pass>();
  const Pass& second = *later.as<Pass>();
  if (first.sharing != second.sharing || (first.sharing && first.length != second.length)) return Obstacle::Threads;
  const Stmt* count = originOf(module, earlier, second.length);
  if (count && !isCount(module, *count->as<Combine>())) return Obstacle::NeedsTotal;
  if (!count && !similarLengths(module, first.length, second.length)) return Obstacle::Lengths;

  const Value position = count ? statesOf(count->results).before[0] : first.body.params[0];
  std::optional<Obstacle> obstacle;
  walk(second.body.body, [&](const Stmt& user) {
    if (!obstacle) obstacle = obstacleIn(module, earlier, user, second.body.params[0], position);
  });
  if (!obstacle) return Alignment{count};
  return *obstacle;
}

Merged Merger::merge(const Stmt& earlier, const Stmt& later, Alignment alignment) {
  const Pass& first = *earlier.as<Pass>();
  const Pass& second = *later.as<Pass>();
  Builder b(module_);
  const Value length = alignment.count ? first.length : b.compute(Op::Max, {first.length, second.length});

  Region body = b.overPositions([&](Value position) {
    const auto within = [&](Value own) {
      return own == length || widened_.contains(own) ? b.boolean(true) : b.compute(Op::Lt, {position, own});
    };
    Guarded producer(b, within(first.length));
    const Values results = producer.apply(first.body, {position});

    const Stmt* count = alignment.count;
    Forwarder consumer(
        b, count ? module_.definedBy<Combine>(producer.mapped(count->results[0]))->guard : within(second.length),
        count != nullptr);
    for (size_t i = 0; i < results.size(); ++i) {
      if (const auto* store = module_.definedBy<Store>(results[i])) consumer.itemOf[earlier.results[i]] = store->item;
    }
    return join(results, consumer.apply(second.body, {count ? producer.mapped(count->results[0]) : position}));
  });
  Block preamble = b.finish();
  if (!preamble.empty()) widened_.insert(length);
  return {std::move(preamble), {length, std::move(body), first.sharing, first.team}};
}

}  // namespace pipec::passes
