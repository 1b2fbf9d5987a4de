// Gets top-level values into a kernel.
#pragma once

#include <unordered_set>
#include <vector>

#include "compiler/plan/Homes.h"
#include "compiler/plan/Kernel.h"

namespace pipec::plan {

class Arguments {
 public:
  /// The kernel has `reserved` arguments before these.
  Arguments(const ir::Module& module, Homes& homes, uint32_t reserved = 0)
      : module_(module), homes_(homes), reserved_(reserved) {}

  Argument pass(rt::Argument argument);
  /// Makes the value known to `code`, which already knows `known`.
  void supply(ir::Value value, Code& code, std::unordered_set<ir::Value>& known);

  /// All that has been passed, after which the list is empty again.
  std::vector<rt::Argument> take();

 private:
  ColumnArguments passColumn(ir::Value buffer);

  const ir::Module& module_;
  Homes& homes_;
  uint32_t reserved_;
  std::vector<rt::Argument> list_;
};

}  // namespace pipec::plan
