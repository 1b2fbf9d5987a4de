#include "compiler/passes/groups/Gaps.h"

#include <llvm/ADT/DenseSet.h>

#include <algorithm>
#include <utility>

#include "compiler/ir/Grouping.h"

namespace pipec::passes::groups {
namespace {

using namespace ir;

class ValueSet {
 public:
  explicit ValueSet(const Values& values) { add(values); }

  void add(const Values& values) {
    for (const Value value : values) ids_.insert(value.id);
  }
  bool take(Value value) { return ids_.erase(value.id); }
  bool hasAnyOf(const Values& values) const {
    return std::ranges::any_of(values, [&](Value value) { return ids_.contains(value.id); });
  }

 private:
  llvm::DenseSet<uint32_t> ids_;
};

}  // namespace

Gaps::Gaps(Module& module, Region& code, size_t first) : module_(module) {
  ValueSet carriers(Groups(module, code.params).rows);
  ValueSet defined(code.params);
  const Block all = std::exchange(code.body, {});
  for (size_t place = 0; place < all.size();) {
    Gap gap;
    for (; place >= first && place < all.size() && !carriers.hasAnyOf(all[place]->inputs); ++place) {
      gap.statements.push_back(all[place]);
      for (const Value input : all[place]->inputs) {
        if (defined.take(input)) gap.needs.push_back(input);
      }
    }
    if (!gap.statements.empty()) {
      code.body.push_back(module.add(Output{kGapMark, gap.needs}, {}));
      // Folding must not look through these names, to others that the copy will not have.
      module.add(Input{}, gap.needs);
      gaps_.push_back(std::move(gap));
      continue;
    }
    const Stmt* stmt = code.body.emplace_back(all[place++]);
    const bool givesRows = std::ranges::any_of(module.typesOf(stmt->results), [](Type type) { return type.rank > 1; });
    if (givesRows && carriers.hasAnyOf(stmt->inputs)) carriers.add(stmt->results);
    defined.add(stmt->results);
  }
}

Block Gaps::fill(const Block& copy) const {
  Block filled;
  auto gap = gaps_.begin();
  for (const Stmt* stmt : copy) {
    const auto* mark = stmt->as<Output>();
    if (!mark || mark->output != kGapMark) {
      filled.push_back(stmt);
      continue;
    }
    const Region inputs{.results = mark->leaves};
    if (!gap->needs.empty())
      filled.push_back(module_.add(If{module_.constant(Scalar::Bool, 1), inputs, inputs}, gap->needs));
    filled.insert(filled.end(), gap->statements.begin(), gap->statements.end());
    ++gap;
  }
  return filled;
}

}  // namespace pipec::passes::groups
