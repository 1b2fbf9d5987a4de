// Where a thread keeps the buffers that its own passes, sorts, branches and loops make.
//
// Each such buffer has an *area*, as a scalar has a register. A buffer that is made from another takes over that one's
// area if nothing reads it afterwards, which is how an item is assigned in place. Otherwise the items are copied.
#pragma once

#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "compiler/ir/Module.h"

namespace pipec::plan {

struct Area {
  Scalar item;
  int64_t halves = 1;  ///< A sort merges from one half into the other.
  /// The lengths of all that it ever holds. A null one is unknown.
  std::set<ir::Value> sizes = {};
  /// If it is a local array, that many items in each half.
  std::optional<int64_t> local = {};
  /// If it is a top-level buffer, which a loop updates in place.
  ir::Value given = {};

  bool isInDeviceMemory() const { return !local && !given; }
};

/// Makes room in an area, and copies a source's items there if it has one.
struct Placement {
  size_t area;
  ir::Value size;  ///< Null for as many items as the source has.
  std::optional<size_t> sourceArea = {};
  ir::Value sourceBuffer = {};  ///< One that is not the thread's own.
};

struct Areas {
  std::vector<Area> list;
  std::unordered_map<ir::Value, size_t> areaOf;
  std::unordered_map<const ir::Stmt*, std::vector<Placement>> before;
  std::unordered_map<const ir::Region*, std::vector<Placement>> after;
};

/// For a top-level pass or sort, or a top-level loop that one thread is to run.
Areas areasOf(const ir::Module& module, const ir::Stmt& root);

/// Whether a top-level loop has passes, but only short ones, and updates its arrays in place. Launching those passes
/// would take far longer than running the whole loop in one thread.
bool runsInOneThread(const ir::Module& module, const ir::Stmt& stmt);

}  // namespace pipec::plan
