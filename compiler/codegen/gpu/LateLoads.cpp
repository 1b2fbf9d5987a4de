#include "compiler/codegen/gpu/LateLoads.h"

#include <algorithm>

#include "compiler/codegen/Predicate.h"

namespace pipec::codegen {

std::optional<LateLoads> LateLoads::of(const ir::Module& module, const ir::Region& body, const Interior& interior) {
  const Predicate predicate(module, body);
  LateLoads late{.guards = predicate.guards, .predicate = predicate.statements, .streams = {}};
  // A predicate with checks would overtake those before it.
  const auto isPlain = [](const ir::Stmt* stmt) { return !stmt->positional && stmt->effects.speculatable(); };
  if (!std::ranges::all_of(late.predicate, isPlain) || !ir::effectsOf(late.predicate).loads) return std::nullopt;

  ir::ValueSet early(late.guards);
  for (const ir::Stmt* stmt : predicate.unguarded) early.add(stmt->inputs);
  sourcesOf(body.body, early);
  for (const auto [i, stream] : llvm::enumerate(interior.streams)) {
    if (std::ranges::none_of(stream.resultsByOffset, [&](const auto& load) { return early.has(load.second); }))
      late.streams.insert(i);
  }
  return late.streams.empty() ? std::nullopt : std::optional(std::move(late));
}

}  // namespace pipec::codegen
