// Whether a reduction is better spread over its rows' items, or left as a loop in the thread that has the row.
#pragma once

#include "compiler/passes/lift/RowLengths.h"

namespace pipec::passes::lift {

struct Choice {
  RowLengths lengths;
  ir::Value spreads;  ///< A top-level `bool`.
};

/// Whether each row walks its own stretch of a buffer in this body, so that a thread for each row would scatter the
/// loads. Threads on windows, on the columns of a matrix or on one shared array load neighbouring items.
bool walksOwnStretch(const RowCode& code, const ir::Module& module, const ir::Region& body);

/// `bounded` says that some buffer has an item for each row, and `scans` that the pass cannot be a shared one.
Choice chooseSchedule(const RowCode& code, const ir::Stmt& pass, bool bounded, bool scans);

/// Leaves a reduction in its row, as a loop that will never be regrouped.
Replacement loopInRow(ir::Builder& builder, const ir::Stmt& pass);

Replacement either(ir::Builder& builder, ir::Value condition, Replacement then, Replacement otherwise);

}  // namespace pipec::passes::lift
