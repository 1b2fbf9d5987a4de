// One of a grouping's regions, as code that may not run. It comes in two parts, since a view cannot leave a branch.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "compiler/ir/Rewriter.h"

namespace pipec::passes::groups {

class OptionalCode : private ir::Rewriter {
 public:
  OptionalCode(ir::Builder& builder, const ir::Region& code);

  /// In an arm of a branch: emits the code, and gives its results.
  ir::Values run(const ir::Values& arguments) { return apply(code_, arguments); }
  /// What that arm must then yield, and what any other does: the scalars and buffers that the views may need.
  ir::Values stored() const { return mapped(stored_); }
  ir::Values nothingStored() const { return m_.zerosLike(stored_); }

  /// After the branch: takes those from the front of its results, and gives the code's. The views are empty where the
  /// code `isSkipped`, so that storing one runs no checks on items that do not exist.
  ir::Values resume(llvm::ArrayRef<ir::Value>& yielded, ir::Value isSkipped);

 private:
  const ir::Region& code_;
  ir::Values stored_;
};

}  // namespace pipec::passes::groups
