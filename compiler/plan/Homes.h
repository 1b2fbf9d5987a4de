// Where each top-level value is, at the current point of the plan.
#pragma once

#include <llvm/Support/SaveAndRestore.h>

#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "compiler/ir/Module.h"
#include "compiler/plan/Assembler.h"

namespace pipec::plan {

/// A scalar with neither a word nor a slot is computed from its definition wherever it is needed.
struct Home {
  std::optional<rt::Operand> word;
  std::optional<rt::Slot> slot;
  std::optional<rt::Buffer> buffer;
  std::optional<rt::Operand> bound;  ///< Of a length on the device: no more than this.
  std::optional<rt::Operand> room;   ///< The same or less, in a run that has waited for the counts behind it.
};

class Homes {
 public:
  Homes(const ir::Module& module, Assembler& out);

  Home& operator[](ir::Value value) { return homes_[value]; }

  /// Whether the host can have the scalar without waiting.
  bool onHost(ir::Value value);
  /// The scalar, which must be `onHost`.
  rt::Operand wordOf(ir::Value value);
  rt::Buffer bufferOf(ir::Value value);
  /// An upper bound on a length that the host can have without waiting, if one is known.
  std::optional<rt::Operand> boundOf(ir::Value length);
  /// The ceiling's operation on bounds of its operands. The host must have its condition.
  rt::Operand apply(const ir::Ceiling& ceiling, rt::Operand left, rt::Operand right);

  /// Runs `plan`, which plans code that may not run, and then forgets what that code would have found out.
  template <class Function>
  void conditionally(Function plan) {
    const llvm::SaveAndRestore homes(homes_);
    const llvm::SaveAndRestore values(unread);
    plan();
  }

  /// Scalars that kernels have left in slots since the last wait.
  ir::Values unread;

 private:
  std::optional<rt::Operand> evaluate(const ir::Ceiling& ceiling);

  const ir::Module& module_;
  Assembler& out_;
  std::unordered_set<ir::Value> deviceValues_;
  std::unordered_set<ir::Value> unbounded_;
  std::unordered_map<ir::Value, Home> homes_;
  rt::Buffer empty_;
};

}  // namespace pipec::plan
