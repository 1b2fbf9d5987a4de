#include "compiler/ir/RowPass.h"

#include <algorithm>

namespace pipec::ir {

Block sharedPassesOf(const Region& body) {
  Block shared = body.body;
  std::erase_if(shared, [](const Stmt* stmt) { return !stmt->is<Pass>() || !stmt->as<Pass>()->sharing; });
  return shared;
}

bool onlyStores(const Region& body) {
  return std::ranges::all_of(body.body, [](const Stmt* stmt) { return !stmt->positional || stmt->is<Store>(); });
}

Value widthOf(const Module& module, const Region& body) {
  const Block shared = sharedPassesOf(body);
  const Values* factors =
      shared.empty() ? nullptr : module.operandsOf(shared[0]->as<Pass>()->sharing.value().start, Op::Mul);
  if (!factors || std::ranges::count(*factors, body.params[0]) != 1) return {};
  const Value width = (*factors)[(*factors)[0] == body.params[0] ? 1 : 0];
  return std::ranges::count(body.body, module.definitionOf(width)) == 0 ? width : Value{};
}

}  // namespace pipec::ir
