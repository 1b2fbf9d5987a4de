// What the filters of a pass have in common: the conditions without which it stores and combines nothing.
#pragma once

#include "compiler/ir/Module.h"
#include "compiler/ir/ValueSet.h"

namespace pipec::codegen {

struct Predicate {
  Predicate(const ir::Module& module, const ir::Region& passBody);

  ir::Values guards;
  ir::Block statements;  ///< They compute the guards.
  ir::Block unguarded;   ///< They may have an effect even where a guard is false.
};

/// The statements that compute the values, which it adds to along the way.
ir::Block sourcesOf(const ir::Block& block, ir::ValueSet& values);

}  // namespace pipec::codegen
