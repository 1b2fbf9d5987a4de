#include "compiler/ir/Grouping.h"

#include <algorithm>

#include "compiler/ir/Typing.h"

namespace pipec::ir {
namespace {

/// Without the builder, which would fold the branch and might reuse an earlier map.
const Stmt* define(Module& module, Node node) {
  Values results;
  for (const Type type : resultTypes(module, node)) {
    results.push_back(module.newValue(type, resultBounds(module, node, results.size(), type)));
  }
  return module.add(std::move(node), std::move(results));
}

}  // namespace

Groups::Groups(const Module& module, const Values& leaves) : count(leaves[0]) {
  const auto firstRow = std::ranges::find_if(leaves, [&](Value leaf) { return module.typeOf(leaf).rank > 1; });
  keys.assign(leaves.begin() + 1, firstRow - 1);
  lengths = *(firstRow - 1);
  rows.assign(firstRow, leaves.end());
}

Values emitGrouping(Builder& builder, const Grouping& grouping) {
  Module& module = builder.module();
  Region untaken{{}, {define(module, grouping.source)}, {}};
  for (const Type type : module.typesOf(grouping.sorted.results)) untaken.results.push_back(module.zero(type));
  const Stmt* branch = define(module, If{builder.boolean(true), grouping.sorted, std::move(untaken)});
  builder.splice({branch});
  return branch->results;
}

std::optional<Grouping> groupingOf(const Module& module, const Stmt& stmt) {
  const auto* branch = stmt.as<If>();
  if (!branch || !module.constantOf(branch->condition)) return std::nullopt;
  return Grouping{*branch->otherwise.body[0]->as<Map>(), branch->then};
}

}  // namespace pipec::ir
