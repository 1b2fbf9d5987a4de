// What planning a statement works with.
#pragma once

#include "compiler/plan/HostCode.h"
#include "compiler/plan/Launcher.h"

namespace pipec::plan {

struct Context {
  Context(const ir::Module& module, Target& target)
      : module(module), target(target), homes(module, out), launcher(module, out, homes, target) {}

  const ir::Module& module;
  Target& target;
  Assembler out;
  Homes homes;
  Launcher launcher;

  /// The scalar on the host, waiting for the device if it must.
  rt::Operand fetch(ir::Value value) {
    if (homes.onHost(value) || homes[value].word) return homes.wordOf(value);
    // Several lengths often follow from one total, and the host can work them all out after a single wait.
    if (const ir::Stmt* stmt = module.definitionOf(value); stmt && hostCanCompute(module, *stmt)) {
      for (const ir::Value operand : stmt->operands) fetch(operand);
      return homes.wordOf(value);
    }
    const rt::Slot slot = launcher.slotOf(value);
    launcher.launch();
    return homes[value].word.emplace(out.read(slot));
  }

  /// An upper bound on a length, waiting only if none is known.
  rt::Operand bound(ir::Value length) {
    const std::optional<rt::Operand> known = homes.boundOf(length);
    return known ? *known : fetch(length);
  }
};

}  // namespace pipec::plan
