#include "compiler/passes/groups/Gaps.h"

#include <algorithm>
#include <utility>

#include "compiler/ir/Grouping.h"
#include "compiler/ir/ValueSet.h"

namespace pipec::passes::groups {
namespace {

using namespace ir;

/// A bundle is a branch that holds statements only to sum up their inputs, so that the next gap need not read them all.
/// Its condition is `false`, as no other branch's is once the marks of `--debug` are gone.
const Stmt* bundle(Module& module, Block statements) {
  return module.add(If{module.constant(Scalar::Bool, 0), {.body = std::move(statements)}, {}}, {});
}

/// If a bundle is on top of the stack, replaces it by its statements, with the first on top.
bool open(const Module& module, Block& stack) {
  const auto* branch = stack.back()->as<If>();
  if (!branch || module.constantOf(branch->condition) != 0) return false;
  stack.pop_back();
  stack.insert(stack.end(), branch->then.body.rbegin(), branch->then.body.rend());
  return true;
}

}  // namespace

Gaps::Gaps(Module& module, Region& code, size_t first) : module_(module) {
  ValueSet carriers(Groups(module, code.params).rows);
  ValueSet defined(code.params);
  Block pending = std::exchange(code.body, {});
  std::ranges::reverse(pending);
  while (!pending.empty()) {
    Gap gap;
    while (code.body.size() >= first && !pending.empty()) {
      const Stmt* next = pending.back();
      if (carriers.hasAnyOf(next->inputs)) {
        if (open(module, pending)) continue;
        break;
      }
      gap.statements.push_back(next);
      pending.pop_back();
      for (const Value input : next->inputs) {
        if (defined.remove(input)) gap.needs.push_back(input);
      }
    }
    if (!gap.statements.empty()) {
      code.body.push_back(module.add(Output{kGapMark, gap.needs}, {}));
      // Folding must not look through these names, to others that the copy will not have.
      module.add(Input{}, gap.needs);
      gaps_.push_back(std::move(gap));
      continue;
    }
    const Stmt* stmt = code.body.emplace_back(pending.back());
    pending.pop_back();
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
    // An earlier gap stands before a reader of rows, so it is likely to hold other readers and be opened at once.
    const Block& statements = gap->statements;
    llvm::append_range(filled, ++gap == gaps_.end() ? Block{bundle(module_, statements)} : statements);
  }
  return filled;
}

Block unbundled(const Module& module, const Block& block) {
  Block statements;
  for (Block pending(block.rbegin(), block.rend()); !pending.empty();) {
    if (open(module, pending)) continue;
    statements.push_back(pending.back());
    pending.pop_back();
  }
  return statements;
}

}  // namespace pipec::passes::groups
