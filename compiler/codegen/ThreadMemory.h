// The memory that one thread has to itself: the areas of plan/Areas.h, laid out as plan/Provision.h says.
#pragma once

#include "compiler/codegen/Evaluator.h"

namespace pipec::codegen {

class ThreadMemory {
 public:
  /// Stands at the start of a kernel. `scope` must have the columns of the areas that are given.
  ThreadMemory(const Evaluator& scope, plan::OwnMemory plan);

  bool holds(ir::Value buffer) const { return plan_.areas->areaOf.contains(buffer); }
  /// Where such a buffer is at this point of the code.
  Column columnOf(ir::Value buffer) const { return columnOf(plan_.areas->areaOf.at(buffer)); }

  /// Makes room for the statement's buffers, and fills those that start as copies.
  void enter(const Evaluator& scope, const ir::Stmt& stmt) const;
  /// Copies the buffers that an arm or a round yields to where their readers look.
  void leave(const Evaluator& scope, const ir::Region& region) const;

  bool hasHeap() const { return plan_.device.has_value(); }
  /// Whether any thread has found the heap empty. Its values no longer matter then, as after a failed check.
  Value heapRanOut() const;
  /// Whether this thread has been refused memory, and so should skip its loops.
  Value isStarved() const { return starved_.get(); }

 private:
  /// An area in device memory. In its room, the items of a warp's threads alternate, so that their accesses coalesce.
  struct Stretch {
    Value roomAddress, roomItems;
    Var heapAddress, heapItems;
    Var address, stride;
  };

  struct State {
    Var count;
    std::optional<Column> fixed;
    std::optional<Stretch> stretch;
  };

  void findRooms(const plan::DeviceMemory& device);
  Column columnOf(size_t area) const;
  void place(const Evaluator& scope, const plan::Placement& placement) const;
  void reserve(const Evaluator& scope, size_t area, Value count) const;
  void grow(const Stretch& stretch, Value items, int64_t itemBytes) const;

  Emitter& k_;
  plan::OwnMemory plan_;
  std::vector<State> states_;
  Var starved_;
};

}  // namespace pipec::codegen
