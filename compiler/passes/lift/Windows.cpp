#include "compiler/passes/lift/Windows.h"

#include <algorithm>

#include "compiler/ir/Tuning.h"
#include "compiler/passes/Passes.h"

namespace pipec::passes::lift {

using namespace ir;

Windows::Windows(const Module& module, const Region& body) : module_(module), position_(body.params[0]) {
  skews_[position_] = 1;
  own_.add(position_);
  search(body, {}, false);
}

void Windows::search(const Region& region, Block before, bool inBranch) {
  const auto allSlide = [&](const Values& values) {
    return std::ranges::all_of(values, [&](Value value) { return slides(value); });
  };
  for (const Stmt* stmt : region.body) {
    const auto* pass = stmt->as<Pass>();
    if (!allSlide(stmt->inputs) && !followSum(*stmt)) {
      if (stmt->is<If>()) {
        for (const Region* arm : stmt->regions) search(*arm, before, true);
      } else if (pass && module_.boundsOf(pass->length).most > tuning::kShortRow) {
        skews_[pass->body.params[0]] = ~Word{0};
        if (follow(*stmt)) {
          windows_.push_back({stmt, neededFor(before, stmt->inputs, [](const Stmt&) { return false; }), inBranch});
        }
      }
      others_.add(stmt->results);
    }
    own_.add(stmt->results);
    before.push_back(stmt);
  }
}

/// Gives whether the statement is a sum, or does the same wherever the two positions have the same sum.
bool Windows::follow(const Stmt& stmt) {
  if (stmt.is<Store>() || followSum(stmt)) return true;
  const auto isSliding = [&](Value value) { return slides(value); };
  bool sliding = std::ranges::all_of(stmt.operands, isSliding);
  for (const Region* region : stmt.regions) {
    for (const Stmt* inner : region->body) sliding &= follow(*inner);
    sliding &= std::ranges::all_of(region->results, isSliding);
  }
  if (!sliding) others_.add(stmt.results);
  return sliding;
}

bool Windows::followSum(const Stmt& stmt) {
  const auto* compute = stmt.as<Compute>();
  if (!compute || compute->type != Scalar::I64 || others_.hasAnyOf(compute->operands)) return false;
  const auto skewOf = [&](size_t operand) {
    const auto found = skews_.find(compute->operands[operand]);
    return found == skews_.end() ? 0 : found->second;
  };
  const std::optional<Word> factor = module_.constantOf(compute->operands.back());
  Word skew = 0;
  if (compute->op == Op::Add) {
    skew = skewOf(0) + skewOf(1);
  } else if (compute->op == Op::Sub) {
    skew = skewOf(0) - skewOf(1);
  } else if (compute->op == Op::Mul && factor) {
    skew = skewOf(0) * *factor;
  } else {
    return false;
  }
  if (skew != 0) skews_[stmt.results[0]] = skew;
  return true;
}

void Windows::bindItem(Rewriter& scope, Builder& builder, const Window& window, Value index) const {
  scope.bind({position_, window.pass().body.params[0]}, {index, builder.integer(0)});
  scope.run(window.before);
  for (const Stmt* stmt : window.pass().body.body) {
    if (!stmt->is<Store>()) scope.run({stmt});
  }
}

}  // namespace pipec::passes::lift
