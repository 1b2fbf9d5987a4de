#include "compiler/passes/groups/Groups.h"

#include <algorithm>

#include "compiler/ir/Rewriter.h"
#include "compiler/passes/groups/Gaps.h"
#include "compiler/passes/groups/KeySlots.h"
#include "compiler/passes/groups/Readers.h"
#include "compiler/passes/groups/Tables.h"

namespace pipec::passes {
namespace {

using namespace ir;
using namespace groups;

/// One block sorts this many items, so tables would only cost time to compile.
constexpr Word kFewItems = 1 << 12;
/// Slots that do not fit at once take another read of the items for each tableful. Past this many, a sort is as fast.
constexpr int64_t kMostRounds = 4;

/// Copies the readers of the groups, with each reduction of a row replaced by a load of its totals.
class Tabulator : public Rewriter {
 public:
  Tabulator(Builder& builder, const Readers& readers, const KeySlots& slots)
      : Rewriter(builder), readers_(readers), slots_(slots) {}

  Values run() { return apply(readers_.code, slots_.either().leaves()); }

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (const auto found = totals_.find(&stmt); found != totals_.end()) {
      return b_.at(found->second.buffers, mapped(found->second.group));
    }
    if (const auto column = readers_.columnOfRead.find(&stmt);
        column != readers_.columnOfRead.end() && !item_.empty()) {
      return {item_[column->second]};
    }
    if (const auto found = readers_.reductionsIn.find(&stmt); found != readers_.reductionsIn.end()) {
      for (const Reduction& reduction : found->second) totals_[reduction.pass] = {totalsOf(reduction), reduction.group};
    }
    return Rewriter::rewrite(stmt);
  }

 private:
  struct Totals {
    Values buffers;
    Value group;
  };

  Values totalsOf(const Reduction& reduction) {
    Values buffers =
        b_.branch(slots_.fit(), [&] { return inTables(reduction); }, [&] { return overSortedRows(reduction); });
    bind(readers_.code.params, slots_.either().leaves());
    return buffers;
  }

  Values overSortedRows(const Reduction& reduction) {
    bind(readers_.code.params, slots_.sorted().leaves());
    return b_.pass(slots_.sorted().count, [&](Value group) {
      enter(reduction, group);
      return storeEach(b_, group, b_.emit(copy(*reduction.pass)));
    });
  }

  Values inTables(const Reduction& reduction) {
    bind(readers_.code.params, slots_.tabled().leaves());
    return Tables(m_, reduction).fill(b_, *this, slots_, [&](Value slot, const Values& item) {
      enter(reduction, slots_.groupIn(slot));
      item_ = item;
      // `Tables` gives each item the rank zero, and raises it as items combine.
      bind(reduction.pass->regions[0]->params, {b_.integer(0)});
      for (const Stmt* stmt : reduction.pass->regions[0]->body) {
        stmt->positional ? bind({stmt->results[0]}, {b_.integer(0)}) : Rewriter::run({stmt});
      }
      item_.clear();
    });
  }

  void enter(const Reduction& reduction, Value group) {
    bind({reduction.group}, {group});
    Rewriter::run(reduction.setup);
  }

  const Readers& readers_;
  const KeySlots& slots_;
  std::unordered_map<const Stmt*, Totals> totals_;
  Values item_;  ///< While a pass over the items in input order is being emitted.
};

int64_t mostSlots(const Module& module, const Readers& readers) {
  int64_t atOnce = Tables::kMostSlots;
  for (const auto& [reader, reductions] : readers.reductionsIn) {
    for (const Reduction& reduction : reductions) atOnce = std::min(atOnce, Tables(module, reduction).slots());
  }
  return atOnce * kMostRounds;
}

/// `rest` is all that follows the grouping in its region, and takes the groups as parameters.
Region resolve(Module& module, const Grouping& grouping, const Region& rest) {
  const bool isLong = module.constantOf(grouping.source.length).value_or(~Word{0}) > kFewItems;
  const std::optional<Readers> readers = isLong ? findReaders(module, rest) : std::nullopt;
  Builder b(module);
  return b.region([&] {
    if (!readers) return apply(b, rest, apply(b, grouping.sorted, {}));
    const KeySlots slots(b, grouping, mostSlots(module, *readers));
    return Tabulator(b, *readers, slots).run();
  });
}

bool holdsGrouping(const Module& module, const Stmt& stmt) {
  bool found = false;
  if (stmt.is<If>() || stmt.is<Loop>())
    walk({&stmt}, [&](const Stmt& s) { found |= groupingOf(module, s).has_value(); });
  return found;
}

/// From the last to the first, since copying a grouping would fold it. Gives how many there were.
int resolveAll(Module& module, Region& region) {
  Block& body = region.body;
  int count = 0;
  auto resolvedFrom = std::ssize(body);
  for (auto place = std::ssize(body) - 1; place >= 0; --place) {
    const Stmt& stmt = *body[place];
    if (const auto grouping = groupingOf(module, stmt)) {
      module.origin = stmt.origin;
      Region rest{stmt.results, {body.begin() + place + 1, body.end()}, region.results};
      const Gaps gaps(module, rest, resolvedFrom - (place + 1));
      const Region resolved = resolve(module, *grouping, rest);
      body.resize(place);
      llvm::append_range(body, gaps.fill(resolved.body));
      region.results = resolved.results;
      resolvedFrom = place;
      ++count;
    } else if (holdsGrouping(module, stmt)) {
      Node node = stmt.node;
      for (Region* inner : partsOf(node).regions) count += resolveAll(module, *inner);
      body[place] = module.add(std::move(node), stmt.results);
    }
  }
  body = unbundled(module, body);
  return count;
}

}  // namespace

void tabulateGroups(Module& module) {
  Region whole{{}, std::move(module.body), {}};
  const int count = resolveAll(module, whole);
  module.body = std::move(whole.body);
  if (count > 1) rewriteModule<Rewriter>(module);  // Folds the branches that `Gaps` leave.
}

}  // namespace pipec::passes
