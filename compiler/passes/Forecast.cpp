// Fusing a huge program takes seconds. One that must end up with too many kernels is refused without that wait.
#include <llvm/ADT/DenseMap.h>

#include <algorithm>

#include "compiler/ir/Monoid.h"
#include "compiler/ir/Phases.h"
#include "compiler/ir/Size.h"
#include "compiler/ir/Tuning.h"
#include "compiler/passes/Passes.h"

namespace pipec::passes {
namespace {

using namespace ir;

/// The longest chain of passes that leads to a value, with all fused that could be.
struct Chain {
  static constexpr int kFull = tuning::kMaxDependentScans + 1;

  int64_t kernels = 0;
  int scansInLast = kFull;

  Chain extended(int scans) const {
    return scansInLast + scans > tuning::kMaxDependentScans ? Chain{kernels + 1, scans}
                                                            : Chain{kernels, scansInLast + scans};
  }
  Chain ended() const { return {kernels, kFull}; }
  auto operator<=>(const Chain&) const = default;
};

/// A filter's count does not stand in the way of fusion, as other scans and totals do.
bool isObstacle(const Module& module, const Stmt* stmt) {
  return stmt && stmt->is<Combine>() && !isCount(module, *stmt->as<Combine>());
}

/// The buffers of which a pass's body loads a neighbour of its own item, and which must so be complete before it.
Values readBeside(const Module& module, const Region& body) {
  Values buffers;
  walk(body.body, [&](const Stmt& stmt) {
    const Values* terms = stmt.is<Load>() ? module.operandsOf(stmt.as<Load>()->index, Op::Add) : nullptr;
    if (terms && (*terms)[0] == body.params[0] && module.constantOf((*terms)[1])) buffers.push_back(stmt.operands[0]);
  });
  return buffers;
}

/// Sorts, and the kernels inside branches, loops and groupings, merge with nothing outside. Other passes may all merge,
/// unless they form a chain.
int64_t fewestKernels(const Module& module, const Block& block) {
  llvm::DenseMap<uint32_t, Chain> chains;
  int64_t apart = 0;
  int64_t inLongestChain = 0;
  for (const Stmt* stmt : block) {
    Chain chain;
    for (const Value input : stmt->inputs) chain = std::max(chain, chains.lookup(input.id));
    const auto* pass = stmt->as<Pass>();
    if (pass) {
      for (const Value buffer : readBeside(module, pass->body))
        chain = std::max(chain, chains.lookup(buffer.id).ended());
      const bool scans =
          std::ranges::any_of(phasesOf(pass->body).scans, [&](const Stmt* scan) { return isObstacle(module, scan); });
      chain = chain.extended(scans ? 1 : 0);
    } else if (isSweep(*stmt)) {
      chain = chain.ended();
      ++apart;
    } else if (stmt->effects.passes && (stmt->is<If>() || stmt->is<Loop>() || stmt->is<GroupBy>())) {
      chain = chain.ended();
      for (const Region* region : stmt->regions) apart += fewestKernels(module, region->body);
    }
    for (size_t i = 0; i < stmt->results.size(); ++i) {
      const bool isTotal = pass && isObstacle(module, module.definitionOf(pass->body.results[i]));
      chains[stmt->results[i].id] = isTotal ? chain.ended() : chain;
    }
    inLongestChain = std::max(inLongestChain, chain.kernels);
    requireFewKernels(module, apart + inLongestChain, stmt->origin);
  }
  return apart + inLongestChain;
}

}  // namespace

void forecastKernels(const Module& module) { fewestKernels(module, module.body); }

}  // namespace pipec::passes
