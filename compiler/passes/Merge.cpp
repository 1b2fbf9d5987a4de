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

}  // namespace

std::optional<Alignment> align(const Module& module, const Stmt& earlier, const Stmt& later) {
  const Pass& first = *earlier.as<Pass>();
  const Pass& second = *later.as<Pass>();
  const Stmt* count = originOf(module, earlier, second.length);
  if (count ? !isCount(module, *count->as<Combine>()) : !similarLengths(module, first.length, second.length)) {
    return std::nullopt;
  }
  const Value position = count ? statesOf(count->results).before[0] : first.body.params[0];

  const auto isResult = [&](Value value) { return module.definitionOf(value) == &earlier; };
  bool forwardable = true;
  walk(second.body.body, [&](const Stmt& user) {
    for (const Region* region : user.regions) forwardable &= std::ranges::none_of(region->results, isResult);
    if (std::ranges::none_of(user.operands, isResult)) return;
    const auto* load = user.as<Load>();
    const Store* store =
        load && load->index == second.body.params[0] ? originOf(module, earlier, load->buffer)->as<Store>() : nullptr;
    forwardable &= store && store->index == position && !store->into && !store->pinned;
  });
  return forwardable ? std::optional(Alignment{count}) : std::nullopt;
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
  return {std::move(preamble), {length, std::move(body)}};
}

}  // namespace pipec::passes
