#include "compiler/check/eval/LoopState.h"

#include <algorithm>

#include "compiler/check/eval/Shapes.h"
#include "compiler/check/eval/Stored.h"
#include "compiler/check/eval/Variables.h"
#include "compiler/ir/Uniform.h"

namespace pipec::checker {
namespace {

/// Whether two lengths are one value, or a check in the code compares them, whichever way its branches go.
bool areEqual(const ir::Module& module, const ir::Block& code, ir::Value length, ir::Value other) {
  limits::spend(limits::cost::kStep);
  if (length == other) return true;
  const auto bothEqual = [&](ir::Value a, ir::Value b) {
    return areEqual(module, code, a, other) && areEqual(module, code, b, other);
  };
  const ir::Values* choice = module.operandsOf(length, ir::Op::Select);
  if (choice && bothEqual((*choice)[1], (*choice)[2])) return true;
  if (const auto* branch = module.definedBy<ir::If>(length)) {
    const size_t i = module.positionOf(length);
    if (bothEqual(branch->then.results[i], branch->otherwise.results[i])) return true;
  }
  bool isChecked = false;
  ir::walk(code, [&](const ir::Stmt& stmt) {
    const ir::Values* sides = stmt.is<ir::Check>() ? module.operandsOf(stmt.operands[0], ir::Op::Eq) : nullptr;
    isChecked |= sides && std::ranges::is_permutation(*sides, ir::Values{length, other});
  });
  return isChecked;
}

void forgetLength(Type& array) {
  array.length = {};
  array.spelledLength.clear();
}

}  // namespace

LoopState::LoopState(Context& cx, Scope& scope, const std::vector<std::string>& assigned,
                     std::vector<Scope::Slot> hidden)
    : cx_(cx), scope_(scope), loop_(&assigned), slots_(std::move(hidden)), nesting_(cx.place.nesting) {
  for (const std::string& name : assigned) {
    const Binding* binding = scope.find(name);
    if (binding && binding->kind == Binding::Kind::Variable) slots_.push_back(scope.slotOf(*binding));
  }
  const Value state = current();
  const ir::Values leaves = flatten(state);
  layout_ = shapeOf(cx, state);
  for (const Level& level : levelsOf(layout_)) {
    if (!level.isRow) level.array.length = leaves[level.leaf];
    if (!mustKeep(level) && cx.changingLengths.contains({loop_, level.leaf})) forgetLength(level.array);
  }
}

ir::Values LoopState::save() { return storeVariable(cx_, current(), layout_); }

void LoopState::restore(const ir::Values& leaves) {
  scope_.write(slots_, loadVariable(cx_, layout_, leaves).get<Fields>().values);
}

bool LoopState::keepsLengths(const ir::Block& round) {
  const ir::Values leaves = flatten(current());
  bool keepsAll = true;
  for (const Level& level : levelsOf(layout_)) {
    if (!level.array.length || uniformItem(cx_.builder, leaves[level.leaf]) == level.array.length) continue;
    if (mustKeep(level)) {
      requireKept(round, level, leaves[level.leaf]);
      continue;
    }
    // Otherwise each loop around this one would double the attempts.
    cx_.changingLengths.emplace(loop_, level.leaf);
    forgetLength(level.array);
    keepsAll = false;
  }
  return keepsAll;
}

void LoopState::requireKept(const ir::Block& round, const Level& level, ir::Value length) {
  size_t variable = 0;
  for (size_t end = leafCount(layout_.parts[0]); end <= level.leaf;) end += leafCount(layout_.parts[++variable]);
  const std::string_view name = scope_.bindings()[slots_[variable]].name;
  if (!areEqual(cx_.module, round, length, level.array.length)) cx_.fail(kChangingLength, name);
  // The check that was found may stand in another arm than the assignment.
  const ir::Values both = {level.array.length, length};
  cx_.check(cx_.builder.compute(ir::Op::Eq, both),
            fmt::format("`{}` must keep its length, {{}}, but gets {{}} items", name), both);
}

void LoopState::finish(const ir::Values& leaves) {
  restore(leaves);
  // Other threads cannot read what the loop has left in this one's memory. A copy is a stage, which can be lifted.
  if (nesting_ == Nesting::InCallback && holdsArrays()) restore(store(cx_, current(), layout_, /*pinned=*/true));
}

}  // namespace pipec::checker
