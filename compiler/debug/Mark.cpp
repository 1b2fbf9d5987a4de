#include "compiler/debug/Mark.h"

namespace pipec::debug {

void emitTest(ir::Builder& builder, ir::Region test) {
  // The builder would fold the branch away.
  builder.splice({builder.module().add(ir::If{builder.boolean(false), std::move(test), {}}, {})});
}

const ir::Region* testOf(const ir::Module& module, const ir::Stmt& stmt) {
  const auto* branch = stmt.as<ir::If>();
  return branch && module.constantOf(branch->condition) == Word{0} ? &branch->then : nullptr;
}

bool holdsTest(const ir::Module& module, const ir::Stmt& stmt) {
  bool found = false;
  ir::walk({&stmt}, [&](const ir::Stmt& inner) { found |= testOf(module, inner) != nullptr; });
  return found;
}

}  // namespace pipec::debug
