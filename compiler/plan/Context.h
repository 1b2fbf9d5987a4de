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
  rt::Operand fetch(ir::Value value);
  /// Brings them all to the host, with one wait or none.
  void fetchAll(ir::Values values);
  /// An upper bound on a length, waiting only if none is known.
  rt::Operand bound(ir::Value length);
  /// The same, for storage. Where the bound is large, a run that may wait does so, and then knows better. Since runs
  /// differ in that, no result may depend on it.
  rt::Operand room(ir::Value length);
};

}  // namespace pipec::plan
