#include "compiler/ir/Rewriter.h"

#include <stdexcept>

namespace pipec::ir {

Values Rewriter::apply(const Region& region, const Values& arguments) {
  bind(region.params, arguments);
  run(region.body);
  return mapped(region.results);
}

void Rewriter::run(const Block& block) {
  const Origin outer = m_.origin;
  for (const Stmt* stmt : block) {
    m_.origin = stmt->origin;
    bind(stmt->results, rewrite(*stmt));
  }
  m_.origin = outer;
}

Value Rewriter::mapped(Value value) const {
  const auto found = replacements_.find(value.id);
  return found == replacements_.end() ? value : found->second;
}

Values Rewriter::mapped(const Values& values) const {
  Values replacements;
  replacements.reserve(values.size());
  for (const Value value : values) replacements.push_back(mapped(value));
  return replacements;
}

void Rewriter::bind(const Values& old, const Values& replacements) {
  if (replacements.size() < old.size()) throw std::logic_error("a rewritten statement has too few results");
  for (size_t i = 0; i < old.size(); ++i) replacements_[old[i].id] = replacements[i];
}

Node Rewriter::copy(const Stmt& stmt) {
  Node node = stmt.node;
  const Parts parts = partsOf(node);
  for (Value* operand : parts.operands) *operand = mapped(*operand);
  const int nests = stmt.is<Map>() || isSweep(stmt) || stmt.is<GroupBy>() ? 1 : 0;
  nesting_ += nests;
  for (size_t i = 0; i < parts.regions.size(); ++i) {
    const Region& old = *stmt.regions[i];
    const auto fill = [&](const Values& params) { return rewriteRegion(stmt, old, params); };
    if (stmt.is<Map>() || stmt.is<Pass>()) {
      *parts.regions[i] = b_.overPositions([&](Value position) { return fill({position}); });
    } else if (stmt.positional) {
      *parts.regions[i] = b_.operatorRegion(m_.typesOf(old.params), fill);
    } else {
      *parts.regions[i] = b_.region(m_.typesOf(old.params), fill);
    }
  }
  nesting_ -= nests;
  return node;
}

}  // namespace pipec::ir
