// A CPU block's own tables for a pass's `Accumulate`s.
#pragma once

#include <map>

#include "compiler/codegen/Slots.h"

namespace pipec::codegen {

/// What the host must know of the tables for a pass's atomic operators, if it has any.
std::optional<plan::LaunchShape::Tables> privateTablesOf(const ir::Module& module, const ir::Stmt& pass);

class PrivateSlots {
 public:
  /// The block has that many positions.
  PrivateSlots(const Evaluator& scope, const ir::Region& body, Value positions);
  /// For results that no other block writes, and which so need no tables.
  PrivateSlots(const Evaluator& scope, const ir::Region& body);

  /// The scratch memory that each block needs for tables that are combined in order.
  int64_t poolWords() const { return pool_.bytes() / static_cast<int64_t>(sizeof(Word)); }
  /// Says where in scratch memory each block's pool is, and clears this block's tables.
  void begin(std::function<Pointer(Value block)> poolOf);
  void add(const Evaluator& item, const ir::Accumulate& node) const;
  /// Does `count` positions, whose values `itemAt` gives, for `Accumulate`s that have one guard.
  void add(const ir::Block& accumulates, Value count, const std::function<Evaluator(Value)>& itemAt) const;
  /// Adds the tables of atomic operators to the results.
  void end() const;
  /// Adds all blocks' other tables to the results. For the block that finishes last.
  void combinePools() const;

 private:
  /// With more slots than a table holds, or than there are positions, items go straight to the result. A block that
  /// is alone needs neither a table nor atomic instructions.
  struct Atomic {
    Slots slots;
    FieldArrays table;  ///< The result, unless `hasTable`.
    Value hasTable;
    Value isPrivate;
  };

  const Atomic* atomicOf(const ir::Accumulate& node) const;

  Emitter& k_;
  std::vector<Atomic> atomics_;
  TablePool pool_;
  std::function<Pointer(Value)> poolOf_;
};

}  // namespace pipec::codegen
