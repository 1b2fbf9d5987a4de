// Counts how often each item of each view would be computed, if every read got a copy of the view's code.
#pragma once

#include <unordered_map>
#include <vector>

#include "compiler/ir/Module.h"

namespace pipec::passes::lift {

/// Among the results of a `Flatten`.
constexpr size_t kFirstFlatColumn = 2;

/// How the views that one statement gives are read. A read outside any loop counts for nothing.
struct Demand {
  double times = 0;  ///< How often an item is read, roughly. If the items are rows, how often a row is fetched.
  /// How often an item of a row is read, leaving out what storing one fetched row would save.
  double timesAcrossRows = 0;
  bool repeated = false;    ///< Whether there is more than one read, or one in several loops.
  bool inLongLoop = false;  ///< Whether a loop of unknown length repeats a read.
  bool whole = false;       ///< Whether every item is sure to be read.
  bool escapes = false;     ///< Whether they are used other than by reading items.
  bool loops = false;       ///< Whether their items take a loop, if nothing that they read is stored.
  bool lookedUp = false;    ///< Whether they loop, and the data decides which items are read.
  bool gathered = false;    ///< Whether about as many rows as they have items each look several of those up.
};

class Demands {
 public:
  explicit Demands(const ir::Module& module);

  /// Of a `Map`, a `Flatten`, or an `At` that gives a row. Null for any other statement, or one that was made later.
  const Demand* of(const ir::Stmt& stmt) const;
  /// The statements whose views loop, and are read at places that the data decides, once for each position of the map
  /// or pass.
  const ir::Block& lookedUpBy(const ir::Stmt& reader) const;

 private:
  class Counter;

  std::unordered_map<const ir::Stmt*, Demand> demands_;
  std::unordered_map<const ir::Stmt*, ir::Block> lookups_;
};

}  // namespace pipec::passes::lift
