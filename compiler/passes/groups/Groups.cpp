#include "compiler/passes/groups/Groups.h"

#include <algorithm>

#include "compiler/ir/Rewriter.h"
#include "compiler/ir/Tuning.h"
#include "compiler/passes/Passes.h"
#include "compiler/passes/groups/KeySlots.h"
#include "compiler/passes/groups/Readers.h"
#include "compiler/passes/groups/Tables.h"

namespace pipec::passes {
namespace {

using namespace ir;
using namespace groups;

/// Copies the readers of the groups, with each reduction of a row replaced by a load of its totals.
class Tabulator : public Rewriter {
 public:
  Tabulator(Builder& builder, const Readers& readers) : Rewriter(builder), readers_(readers) {
    for (const Stmt* grouping : readers.groupings) mostSlots_[grouping] = std::nullopt;
    for (const auto& [reader, reductions] : readers.reductionsIn) {
      for (const Reduction& reduction : reductions) {
        std::optional<int64_t>& most = mostSlots_[reduction.grouping];
        if (const std::optional<int64_t> atOnce = Tables(m_, reduction).slots())
          most = std::min(most.value_or(INT64_MAX), *atOnce * tuning::kMostRounds);
      }
    }
  }

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (mostSlots_.contains(&stmt)) {
      const std::optional<int64_t> mostSlots = mostSlots_.at(&stmt);
      return slots_.try_emplace(&stmt, b_, std::get<GroupBy>(copy(stmt)), mostSlots).first->second.either().leaves();
    }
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
    const KeySlots& slots = slots_.at(reduction.grouping);
    Values buffers = b_.branch(
        slots.fit(), [&] { return inTables(reduction, slots); }, [&] { return overSortedRows(reduction, slots); });
    bind(reduction.grouping->results, slots.either().leaves());
    return buffers;
  }

  Values overSortedRows(const Reduction& reduction, const KeySlots& slots) {
    bind(reduction.grouping->results, slots.sorted().leaves());
    return b_.pass(slots.sorted().count, [&](Value group) {
      enter(reduction, group);
      return b_.store(group, b_.emit(copy(*reduction.pass)));
    });
  }

  Values inTables(const Reduction& reduction, const KeySlots& slots) {
    bind(reduction.grouping->results, slots.tabled().leaves());
    return Tables(m_, reduction).fill(b_, *this, slots, [&](Value slot, const Values& item) {
      enter(reduction, slots.groupIn(slot));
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
  std::unordered_map<const Stmt*, std::optional<int64_t>> mostSlots_;  ///< By grouping, as is the next.
  std::unordered_map<const Stmt*, KeySlots> slots_;
  std::unordered_map<const Stmt*, Totals> totals_;
  Values item_;  ///< While a pass over the items in input order is being emitted.
};

/// Whether tables are worth trying.
bool suitsTables(const Module& module, const GroupBy& node) {
  return (node.hashed || hasDigits(module, node)) && node.array.size() > 1 &&
         module.constantOf(node.array[0]).value_or(~Word{0}) > tuning::kFewItems;
}

/// Resolves all the groupings but those that must wait for a later one.
void resolve(Module& module) {
  std::unordered_map<const Stmt*, Treatment> decided;
  const auto treat = [&](const Stmt& stmt) {
    if (decided.contains(&stmt)) return decided.at(&stmt);
    return suitsTables(module, *stmt.as<GroupBy>()) ? Treatment::Expose : Treatment::Sort;
  };
  // The readers of a grouping that is refused are better off as they were, so then it all starts again.
  Readers readers;
  do {
    for (const Stmt* grouping : readers.refused) decided[grouping] = Treatment::Sort;
    for (const Stmt* grouping : readers.entangled) decided[grouping] = Treatment::Keep;
    readers = findReaders(module, Use::Tables, treat);
  } while (!readers.refused.empty());
  module.body = readers.code;
  if (!readers.groupings.empty()) rewriteModule<Tabulator>(module, readers);
}

}  // namespace

void tabulateGroups(Module& module) {
  if (!holds<GroupBy>(module.body)) return;
  removeDeadCode(module);
  forecastKernels(module);  // Tables only add to those of the sorts.
  while (holds<GroupBy>(module.body)) resolve(module);
}

}  // namespace pipec::passes
