// The running states of one sweep, and what a statement does with them at one position.
#pragma once

#include <map>

#include "compiler/codegen/Running.h"
#include "compiler/codegen/cpu/Sweep.h"

namespace pipec::codegen {

struct Walk {
  Walk(const Chunk& chunk, int phase, const States& prefixes, const ir::Block& reduced);

  int phaseOf(const ir::Stmt* stmt) const { return chunk.phases.phaseOf.at(stmt); }
  /// A scope that knows the position, and all that has been worked out for it beforehand.
  Evaluator itemAt(Value position) const;
  /// Whether the sweep does this positional statement.
  bool does(const ir::Stmt* stmt) const;
  /// Does it for the position that `item` describes, which is number `lane` of its strip.
  void act(Evaluator& item, const ir::Stmt& stmt, Value lane) const;
  /// Binds a scan's results, from its own `running` states.
  void bind(Evaluator& item, const ir::Stmt& scan, const Values& before, const Values& after) const;
  Values total(const ir::Stmt& reduced) const;

  const Chunk& chunk;
  const Evaluator& scope;
  const ir::Region& body;
  Emitter& k;
  int phase;
  /// Whether the body has no loops of its own that are left to run.
  bool isStraight;
  RunningStates running;
  /// A running total of floats starts afresh in each sweep, and adds the earlier blocks' total to each result. Every
  /// sweep then rounds alike, so the next block starts from exactly this one's last result.
  States offsets;
  /// A commutative reduction has an accumulator for each position of a strip. They are explicit, so that float results
  /// do not depend on what the vectoriser decides.
  std::map<const ir::Stmt*, FieldArrays> lanes;
};

}  // namespace pipec::codegen
