// The host's side of one sort: its sizes, its buffers, and the plan's control flow around its launches.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "compiler/codegen/Targets.h"
#include "compiler/plan/Context.h"

namespace pipec::codegen {

/// An array of items, with a buffer for each field.
using Buffers = std::vector<rt::Buffer>;

class SortJob {
 public:
  /// Launches the open kernel, and allocates the result.
  SortJob(plan::Context& context, const ir::Stmt& stmt, backend::Unit& unit, const Settings& settings);

  const ir::Module& module;
  const ir::Sort& sort;
  plan::Assembler& out;
  backend::Unit& unit;
  const Settings& settings;

  Buffers input, result;
  /// Of a merge: its second input, and how many items each of the two has room for.
  Buffers rest;
  rt::Operand inputRoom, restRoom;
  rt::Buffer disorder{};  ///< Its last result.
  /// No length is above this, nor the room in any column. It is not negative.
  rt::Operand bound;
  /// What the compiler knows that `bound` does not exceed, or in a sort of rows, `longestRow`.
  std::optional<int64_t> constantBound;
  /// Of a sort of rows, which has no `input`, and whose `bound` is its length.
  rt::Operand rows, longestRow;

  /// What every kernel is given, so that it can evaluate the order and, if only the device has it, the length.
  plan::Arguments arguments;
  plan::Code prologue;
  bool lengthIsOnDevice = false;

  int64_t itemBytes() const;
  /// The same in registers, where no field takes less than four.
  int64_t heldBytes() const;
  Scalar keyType() const { return module.scalarOf(sort.order.results[0]); }

  /// With room for `bound` items.
  Buffers allocate() const { return allocate(bound); }
  Buffers allocate(rt::Operand count) const;
  rt::Buffer allocateWords(rt::Operand count, bool zeroed) const;
  /// New names for the same columns.
  Buffers alias(const Buffers& array) const;
  void assign(const Buffers& to, const Buffers& from) const;

  /// Has one of the two run, according to whether `bound` exceeds `most`. Plans only that one if the compiler can tell.
  void bySize(int64_t most, const std::function<void()>& small, const std::function<void()>& large) const;
  /// Has the body run for `first`, and for each next value that is below `end`: the last one `op` `step`.
  void loop(rt::Operand first, rt::Operand end, rt::Arithmetic op, int64_t step,
            const std::function<void(rt::Register)>& body) const;

 private:
  void limit(rt::Operand lengthBound);
  void measure(plan::Context& context, const ir::Sort::Rows& node);
  void supply(const ir::Stmt& stmt);
};

}  // namespace pipec::codegen
