// So that items may meet in any order, such an operator breaks ties by comparing positions, which takes half its time.
// In a loop, an item's position is never below that of the leader so far, unless that is still the identity. But the
// first item can lead from the start, since picking it a second time changes nothing.
#include "compiler/passes/lift/Leaders.h"

#include <llvm/ADT/Sequence.h>

#include <algorithm>

#include "compiler/ir/Phases.h"
#include "compiler/ir/Rewriter.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

bool picksAnItem(const Module& module, const Combine& combine) {
  const Values& params = combine.op.params;
  const size_t fields = combine.initial.size();
  if (combine.algebra == Algebra::Sequential || module.constantOf(combine.guard) != 1) return false;
  return llvm::all_of(llvm::seq(fields), [&](size_t i) {
    const Values* choice = module.operandsOf(combine.op.results[i], Op::Select);
    return choice && std::minmax((*choice)[1], (*choice)[2]) == std::minmax(params[i], params[fields + i]);
  });
}

/// The operator's test of whether the item's position is below the leader's, if it is of that kind and has one.
const Stmt* tieBreakOf(const Module& module, const Stmt& stmt, Value position) {
  const auto* combine = stmt.as<Combine>();
  if (!combine || !picksAnItem(module, *combine)) return nullptr;
  for (const auto [i, item] : llvm::enumerate(combine->items)) {
    const Values* cast = module.operandsOf(item, Op::Cast);
    if (item != position && !(cast && (*cast)[0] == position && module.scalarOf(item) == Scalar::U64)) continue;
    const Values pair{combine->op.params[combine->items.size() + i], combine->op.params[i]};
    for (const Stmt* test : combine->op.body) {
      const auto* node = test->as<Compute>();
      if (node && node->op == Op::Lt && node->operands == pair) return test;
    }
  }
  return nullptr;
}

class Settler : public Rewriter {
 public:
  Settler(Builder& builder, const Stmt& combine, const Stmt& tieBreak, Values first)
      : Rewriter(builder), combine_(combine), tieBreak_(tieBreak), first_(std::move(first)) {}

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (&stmt == &tieBreak_) return {b_.boolean(false)};
    Node node = copy(stmt);
    if (&stmt == &combine_) {
      std::get<Combine>(node).initial = first_;
      std::get<Combine>(node).algebra = Algebra::Sequential;
    }
    return b_.emit(std::move(node));
  }

 private:
  const Stmt& combine_;
  const Stmt& tieBreak_;
  Values first_;
};

}  // namespace

Pass withTiesSettled(Builder& builder, const Pass& pass) {
  Module& module = builder.module();
  const Block& block = pass.body.body;
  if (!phasesOf(pass.body).scans.empty()) return pass;
  for (const Stmt* stmt : block) {
    const Stmt* tieBreak = tieBreakOf(module, *stmt, pass.body.params[0]);
    if (!tieBreak) continue;
    const Combine& combine = *stmt->as<Combine>();
    Region items{pass.body.params, block, combine.items};
    // The loop itself makes the checks.
    std::erase_if(items.body, [](const Stmt* other) { return other->positional || other->is<Check>(); });
    if (!effectsOf(items.body).speculatable()) continue;
    const Value isFilled = builder.compute(Op::Lt, {builder.integer(0), pass.length});
    const Values first = builder.select(isFilled, apply(builder, items, {builder.integer(0)}), combine.initial);
    const Region body = builder.overPositions(
        [&](Value position) { return Settler(builder, *stmt, *tieBreak, first).apply(pass.body, {position}); });
    return withTiesSettled(builder, {pass.length, body});
  }
  return pass;
}

}  // namespace pipec::passes::lift
