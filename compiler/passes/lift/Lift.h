// Row lifting: a pass nested in a map becomes one pass over the items of all the rows, so that work is divided by
// items. The idea is Blelloch's flattening, cut short at one level.
#pragma once

#include "compiler/ir/Builder.h"

namespace pipec::passes {

/// Replaces each read of a view by the view's code, or stores the view if that is cheaper and takes little memory.
/// Lifts the passes out of each view first, so that its readers share them.
void inlineViews(ir::Module& module);

/// Lifting leaves views in the place of a row's buffers. This stores those that a thread still sorts or writes into.
void storeLeftoverViews(ir::Module& module);
/// The same for those that have come to stand at top level, because one row is read there.
void storeViewsAtTopLevel(ir::Module& module);

/// A thread has no room for a table. So each claim that is still in a map or a pass gives up, and each `Prefer` that
/// is left says no.
void abandonLeftoverClaims(ir::Module& module);

/// Emits the passes and sorts that stand in the body of a top-level map or pass of `rows` positions, and gives a body
/// that reads their results. The body may read no view, and its invariants must have been hoisted.
ir::Region liftRows(ir::Builder& builder, ir::Value rows, const ir::Region& body);

/// Whether it is better to give each row of the map top-level passes of its own, which may then fuse.
bool hasFewRows(const ir::Module& module, const ir::Map& map);

/// Takes the body of a top-level map, emits its invariants, and gives the rest.
using Hoister = std::function<ir::Region(ir::Value rows, const ir::Region& body)>;

/// Emits what a `Flatten` gives. With `isStored`, all its items are to be stored, so it may give buffers for their
/// views. With `hoist`, its rows still hold their passes.
ir::Values flattenRows(ir::Builder& builder, const ir::Flatten& node, bool isStored = false, const Hoister& hoist = {});

}  // namespace pipec::passes
