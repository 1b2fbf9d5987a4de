// The one rule of fusion: a later pass runs inside an earlier one, taking what that stores straight from the store.
#pragma once

#include <unordered_set>
#include <variant>

#include "compiler/ir/Module.h"

namespace pipec::passes {

/// Where the later pass's positions lie among the earlier one's.
struct Alignment {
  /// The count that is the later one's length, if any: it then runs where that count's guard holds, and its position
  /// is the count so far. Otherwise positions coincide, though the lengths may differ a little.
  const ir::Stmt* count = nullptr;
};

/// Why two passes cannot merge. `obstacleBetween` has words for each.
enum class Obstacle : uint8_t {
  Threads,
  Lengths,
  NeedsTotal,
  NeedsArray,
  Pinned,
  OtherPositions,
  LateInput,
  Fold,
  Tables,
  Division,
  LongRows,
  OverBudget,
};

bool uses(const ir::Stmt& user, const ir::Stmt& pass);

/// The lengths must be related, and the later pass may need a result of the earlier one only by loading the item that
/// was stored for its own position.
std::variant<Alignment, Obstacle> align(const ir::Module& module, const ir::Stmt& earlier, const ir::Stmt& later);

struct Merged {
  ir::Block preamble;  ///< Computes the length.
  ir::Pass pass;       ///< Yields the results of both.
};

class Merger {
 public:
  explicit Merger(ir::Module& module) : module_(module) {}

  Merged merge(const ir::Stmt& earlier, const ir::Stmt& later, Alignment alignment);

 private:
  ir::Module& module_;
  /// Lengths made here. Every part of a pass of such a length already has the guard of its own length.
  std::unordered_set<ir::Value> widened_;
};

}  // namespace pipec::passes
