#include "compiler/passes/groups/Items.h"

#include <algorithm>

#include "compiler/ir/Guard.h"
#include "compiler/ir/Monoid.h"
#include "compiler/ir/Tuning.h"
#include "compiler/passes/Passes.h"

namespace pipec::passes::groups {
namespace {

using namespace ir;

/// Takes the cost of the code, and of the views that it reads, from a budget. False if that runs out, or on a loop.
bool affords(const Module& module, const Block& block, int64_t& budget) {
  const Effects effects = effectsOf(block);
  budget -= costOf(block);
  bool isAffordable = !effects.loops && !effects.passes && budget >= 0;
  walk(block, [&](const Stmt& stmt) {
    if (!isAffordable || !stmt.is<At>()) return;
    const auto* map = module.definedBy<Map>(stmt.operands[0]);
    isAffordable = map && affords(module,
                                  neededFor(map->body.body, {map->body.results[module.positionOf(stmt.operands[0])]},
                                            [](const Stmt&) { return false; }),
                                  budget);
  });
  return isAffordable;
}

/// The count of the filter that gives this length, if that does nothing else and has a cheap predicate.
const Stmt* cheapCountBehind(const Module& module, Value length) {
  const auto* pass = module.definedBy<Pass>(length);
  const Stmt* count = pass ? module.definitionOf(module.originOf(length)) : nullptr;
  if (!count || !count->is<Combine>() || !isCount(module, *count->as<Combine>())) return nullptr;
  const auto packs = [&](const Stmt* stmt) {
    const auto* store = stmt->as<Store>();
    return !stmt->positional || stmt == count || (store && !store->slots && store->index == count->results[0]);
  };
  int64_t budget = tuning::kMaxRepeatedPredicateCost;
  const Block predicate = neededFor(pass->body.body, {count->as<Combine>()->guard}, [](const Stmt&) { return false; });
  return std::ranges::all_of(pass->body.body, packs) && affords(module, predicate, budget) ? count : nullptr;
}

/// Reads views at the place of a filter's item, taking that item from the filter's code instead of its buffers.
class Unpacker : public Rewriter {
 public:
  Unpacker(Builder& builder, const Stmt& filter, Value place, const Values& yielded)
      : Rewriter(builder), filter_(filter), place_(place), yielded_(yielded) {}

  Block maps;  ///< Those that it has looked into, each after those that it reads.

  Value read(Value column) {
    const Stmt* source = m_.definitionOf(column);
    if (source == &filter_) return m_.definedBy<Store>(yielded_[m_.positionOf(column)])->item;
    if (!source || !source->is<Map>() || ++reads_ > tuning::kMostUnpackedReads) return b_.at(column, place_);
    const Value item = apply(source->as<Map>()->body, {place_})[m_.positionOf(column)];
    if (!llvm::is_contained(maps, source)) maps.push_back(source);
    return item;
  }

 protected:
  Values rewrite(const Stmt& stmt) override {
    const bool readsPlace = (stmt.is<At>() || stmt.is<Load>()) && mapped(stmt.operands[1]) == place_;
    return readsPlace ? Values{read(mapped(stmt.operands[0]))} : Rewriter::rewrite(stmt);
  }

 private:
  const Stmt& filter_;
  Value place_;
  const Values& yielded_;
  int64_t reads_ = 0;
};

class Copier : public Rewriter {
 public:
  using Rewriter::copy;
  using Rewriter::Rewriter;
};

}  // namespace

Items::Items(Builder& builder, const GroupBy& grouping)
    : b_(builder), grouping_(grouping), positions_(grouping.array[0]) {
  const Values keys = apply(b_, grouping.keys, grouping.array);
  const Values columns = join(keys, {grouping.array.begin() + 1, grouping.array.end()});
  fields_ = b_.map(positions_, [&](Value position) { return b_.at(columns, position); });
  seeThroughFilter();
}

void Items::seeThroughFilter() {
  Module& module = b_.module();
  const Stmt* count = cheapCountBehind(module, positions_);
  if (!count) return;
  const Stmt& filter = *module.definitionOf(positions_);
  Block sources = {&filter};
  const Region unpacked = b_.overPositions([&](Value position) {
    Rewriter code(b_);
    const Values yielded = code.apply(*filter.regions[0], {position});
    const Value isKept = code.mapped(count->as<Combine>()->guard);
    Unpacker unpacker(b_, filter, code.mapped(count->results[0]), yielded);
    const Region item = b_.region([&] {
      Values fields;
      for (const Value field : fields_) fields.push_back(unpacker.read(field));
      return fields;
    });
    llvm::append_range(sources, unpacker.maps);
    return join({isKept}, Guarded(b_, isKept).apply(item, {}));
  });
  const Region body = withoutDeadCode(module, unpacked);
  // Code that needs an item's place among those kept, or anything else of the filter, needs the filter to have run.
  const auto isResult = [&](Value value) { return module.definitionOf(value) == &filter; };
  if (std::ranges::any_of(body.body, &Stmt::positional) || std::ranges::any_of(capturedBy(body), isResult)) return;

  positions_ = filter.operands[0];
  const Values views = b_.emit(Map{positions_, body});
  isKept_ = views[0];
  fields_.assign(views.begin() + 1, views.end());
  sources_ = std::move(sources);
}

Values Items::visit(Extent extent, const Code& code) const {
  const auto run = [&](const Values& fields) {
    const auto item = fields.begin() + std::ssize(grouping_.keys.results);
    return code({fields.begin(), item}, {item, fields.end()});
  };
  return passOver(b_, positions_, extent, [&](Value position) {
    const Values fields = b_.at(fields_, position);
    if (!isKept_) return run(fields);
    const Value isKept = b_.at(isKept_, position);
    return Guarded(b_, isKept).apply(b_.region([&] { return run(fields); }), {});
  });
}

GroupBy Items::stored(Value condition) const {
  if (!isKept_) return grouping_;
  Copier copier(b_);
  const Stmt& filter = *sources_[0];
  copier.bind(filter.results, emitWhere(b_, condition, filter, copier.copy(filter)));
  copier.run({sources_.begin() + 1, sources_.end()});
  return std::get<GroupBy>(copier.copy(*b_.module().add(grouping_, {})));
}

}  // namespace pipec::passes::groups
