// Runs neighbouring positions of a pass with its loops outermost, so that the positions can be the lanes of vectors.
#pragma once

#include <map>

#include "compiler/codegen/Nest.h"
#include "compiler/codegen/Running.h"

namespace pipec::codegen {

class Lanes {
 public:
  using Tables = std::map<const ir::Stmt*, FieldArrays>;
  /// For the results of some loads, where the positions' items have been put already.
  using Staged = std::map<ir::Value, Pointer>;

  /// For `count` positions from the one that `corner` knows, and at most `most`. They must lie in the row that it
  /// knows, if it knows one. The nest must be regular.
  Lanes(const Nest& nest, const ir::Region& body, Evaluator& corner, Value count, int64_t most, Staged staged);

  /// Whether `run` may be called.
  Value test();
  /// Runs the body but for its positional statements, and gives false if a check failed.
  Value run();
  /// What the positional statements need to know of one position, after that.
  Evaluator item(Value lane) const;

 private:
  using Block = std::span<const ir::Stmt* const>;
  /// The nested pass whose own body is being run, if any.
  struct Loop {
    Block body;
    Tables states;
  };

  void findVarying(const ir::Block& block);
  void runRegion(Evaluator& shared, const ir::Region& region, const Loop& loop);
  void runStraight(std::span<Evaluator> steps, Block block, const ir::ValueSet& usedLater, const Loop& loop);
  void runPass(Evaluator& shared, const ir::Stmt& stmt);
  void runSteps(const Evaluator& shared, const ir::Stmt& stmt, const Loop& loop, Value first, Value end);
  void runBranch(Evaluator& shared, const ir::Stmt& stmt);
  void runIn(Evaluator& item, const ir::Stmt& stmt, Value lane) const;

  /// Emits a loop over the positions, in which the scope knows those inputs.
  void forEach(const Evaluator& shared, const ir::Values& inputs,
               const std::function<void(Evaluator&, Value)>& body) const;
  Evaluator scopeOf(const Evaluator& shared, const ir::Values& inputs, Value lane) const;
  void keep(ir::Value name, Value lane, Value value);

  Emitter& k_;
  const Nest& nest_;
  const ir::Region& body_;
  Evaluator& corner_;
  Value count_;
  int64_t most_;
  Staged staged_;
  Var failed_;
  ir::ValueSet varying_;
  /// Each position's value, for those that outlive the loop over positions that computes them.
  std::map<ir::Value, FieldArrays> kept_;
};

}  // namespace pipec::codegen
