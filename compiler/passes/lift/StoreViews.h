// Decides whether a view is better stored than copied to each of its reads, and stores it where it stands.
#pragma once

#include "compiler/passes/lift/Demand.h"
#include "compiler/passes/lift/StoredView.h"

namespace pipec::passes::lift {

/// How many views with repeated reads lead to some view, one through another, itself included.
struct Chain {
  int links = 0;
  int looping = 0;  ///< How many of them loop.
};

/// What speaks for storing some views.
struct Reason {
  Demand demand;
  Chain chain;
  /// If set, the only reason is a loop of this length that looks up an item at each position.
  ir::Value lookups = {};
};

struct Stored {
  ir::Values arrays;
  bool always = false;  ///< Whether none of the views' loops is left in them.
};

/// Gives arrays with the same items as `views`, and the same errors where an item is read. The views' code may read no
/// other view. `top` is null inside a map or a pass.
Stored storeIfWorthwhile(ir::Builder& builder, const ir::Values& views, const Reason& reason, const TopLevel* top);

}  // namespace pipec::passes::lift
