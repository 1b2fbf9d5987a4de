// Chains of maps over the same rows, which are lifted as one so that a row is read once.
#pragma once

#include <unordered_set>

#include "compiler/ir/Module.h"

namespace pipec::passes::lift {

class RowChains {
 public:
  explicit RowChains(const ir::Module& module);

  /// Whether the map leaves its passes to its only reader, which reads each row at the same position.
  bool handsOnPasses(const ir::Stmt& map) const { return givers_.contains(&map); }
  /// Whether the statement is such a reader.
  bool takesPasses(const ir::Stmt& reader) const { return takers_.contains(&reader); }
  /// Whether some pass stores all the items of a `Flatten`, or items that follow from each.
  bool isStored(const ir::Stmt& flatten) const { return stored_.contains(&flatten); }

 private:
  void scan(const ir::Region& region);
  void noteStores(const ir::Pass& pass);

  const ir::Module& module_;
  std::unordered_set<const ir::Stmt*> givers_, takers_, stored_, visited_;
};

}  // namespace pipec::passes::lift
