#pragma once

#include <functional>
#include <unordered_map>

#include "compiler/ir/Module.h"

namespace pipec::passes::groups {

/// What is to be done with a `GroupBy`.
enum class Treatment : uint8_t { Expose, Keep, Sort };
using Treat = std::function<Treatment(const ir::Stmt& grouping)>;

struct Exposed {
  ir::Block code;
  /// By the first result of each grouping that was exposed: the statement that it is a copy of.
  std::unordered_map<ir::Value, const ir::Stmt*> originals;
};

/// Copies the module's body with the views that stand between groups' rows and their readers inlined, such as a filter
/// of the groups or a map over one row. The passes of each reader are fused, so a filter of a row becomes a guard.
/// A grouping inside a map, a pass, a sort or another grouping becomes its sort.
Exposed exposeRows(ir::Module& module, const Treat& treat);

}  // namespace pipec::passes::groups
