// Runs several positions of a pass in one thread, with one loop for them all wherever the body has one.
//
// The loop is unrolled, and each item that any position needs in those steps is loaded once. So the positions share
// their loads of a table, and a window that slides from one to the next stays in registers.
#pragma once

#include <span>
#include <vector>

#include "compiler/codegen/Nest.h"
#include "compiler/codegen/Running.h"

namespace pipec::codegen {

/// How many steps of a loop are worth running as straight code: a divisor of `Running::kRun`.
int64_t unrollingOf(const ir::Region& body);

class Lockstep {
 public:
  /// One for each position, all inside the scope of a corner for which the nest's test has passed.
  using Scopes = std::vector<Evaluator>;

  /// The nest must be regular. `moves` lead from the corner to each position, so the first is empty. `dense` has
  /// buffers that are known to be so.
  Lockstep(const Nest& nest, std::vector<ByAxis> moves, ir::ValueSet dense = ir::ValueSet())
      : nest_(nest), moves_(std::move(moves)), dense_(std::move(dense)) {}

  /// Runs the nest's body but for its positional statements. Loads that the scopes know already are left out.
  /// No loop may be longer than `Tuning::kPositionsBetweenPolls`.
  void run(Scopes& scopes, const ir::Region& body) const;
  /// Runs some steps of a pass, with each position's states. They are flushed just as by `loopInRuns`.
  void loop(const Scopes& scopes, const ir::Pass& pass, std::span<const RunningStates> states, Value first,
            Value end) const;

 private:
  /// Scopes for `count` steps from `first`, with their loads done. `wanted` says how many will run, if not all.
  std::vector<Scopes> open(const Scopes& scopes, const ir::Region& body, Value first, int64_t count,
                           std::optional<Value> wanted) const;
  void fetch(std::span<Scopes> steps, ir::Value loop, std::optional<Value> wanted) const;
  void runBlock(Scopes& scopes, const ir::Block& block, std::span<const RunningStates> states) const;
  void runBranch(Scopes& scopes, const ir::Stmt& stmt) const;
  void runPass(Scopes& scopes, const ir::Stmt& stmt) const;

  const Nest& nest_;
  std::vector<ByAxis> moves_;
  ir::ValueSet dense_;
};

}  // namespace pipec::codegen
