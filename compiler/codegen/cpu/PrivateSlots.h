// A CPU block's own tables for a pass's `Accumulate`s.
#pragma once

#include <map>

#include "compiler/codegen/Slots.h"

namespace pipec::codegen {

/// The most slots that one of a block's tables for atomic operators is known to have.
int64_t slotsToClear(const ir::Module& module, const ir::Region& body);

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
  /// Adds the tables of atomic operators to the results.
  void end() const;
  /// Adds all blocks' other tables to the results. For the block that finishes last.
  void combinePools() const;

 private:
  /// With more slots than a table holds, or than there are positions, items go straight to the result.
  struct Atomic {
    Slots slots;
    FieldArrays table;
    Value isPrivate;
  };

  Emitter& k_;
  std::vector<Atomic> atomics_;
  TablePool pool_;
  std::function<Pointer(Value)> poolOf_;
};

}  // namespace pipec::codegen
