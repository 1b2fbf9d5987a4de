// A pass over rows whose body holds *shared* passes: those with a `sharing`, which threads may run together.
#pragma once

#include "compiler/ir/Module.h"

namespace pipec::ir {

/// Each buffer in a team's memory starts at a multiple of this.
constexpr int64_t kBufferAlignment = 16;
/// The most memory that a team has. Every GPU has room for it.
constexpr int64_t kMostTeamBytes = 48 << 10;

/// The shared passes of a pass's body, with those in its branches and loops. If there are any, all have one `start`,
/// and the body's own positional statements are stores. Without a team, a shared pass either only reduces, or is
/// straight code that stores each item at `start` plus its position, in rows that lie end to end.
Block sharedPassesOf(const Region& body);
/// Whether the statement is one, or is a branch or a loop around one.
bool holdsSharedPass(const Stmt& stmt);

/// Whether it has no team, and a shared pass that stores.
bool expandsRows(const Pass& rows);

/// Whether a pass's positional statements are all stores, so that any thread may run any position.
bool onlyStores(const Region& body);

/// How many items one of the buffers of a pass has room for.
Value capacityOf(const Module& module, const Pass& pass, Value yielded);

}  // namespace pipec::ir
