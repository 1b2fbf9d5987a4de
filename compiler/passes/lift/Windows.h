// Sliding windows. In the body of a map, a pass *slides* if what it computes at a position depends only on the sum of
// that position and the map's. Its items are then a window of one long array, whatever function made them.
#pragma once

#include <optional>

#include "compiler/ir/ValueSet.h"
#include "compiler/passes/lift/StoredView.h"

namespace pipec::passes::lift {

/// Finds the passes that slide and are too long for straight code.
class Windows {
 public:
  struct Window {
    const ir::Stmt* stmt;
    ir::Block before;  ///< The code that it needs.
    bool inBranch;

    const ir::Pass& pass() const { return *stmt->as<ir::Pass>(); }
  };

  Windows(const ir::Module& module, const ir::Region& body);

  /// Their stores are not looked at.
  const std::vector<Window>& all() const { return windows_; }
  /// Whether a value depends on the map's position only through that sum, if at all.
  bool slides(ir::Value value) const { return !skews_.contains(value) && !others_.has(value); }
  /// Whether some of them are values of the body, outside its passes.
  bool definesAnyOf(const ir::Values& values) const { return own_.hasAnyOf(values); }

  /// Runs, in `scope`, a window's code for the item at an index of the long array.
  void bindItem(ir::Rewriter& scope, ir::Builder& builder, const Window& window, ir::Value index) const;

 private:
  void search(const ir::Region& region, ir::Block before, bool inBranch);
  bool follow(const ir::Stmt& stmt);
  bool followSum(const ir::Stmt& stmt);

  const ir::Module& module_;
  ir::Value position_;
  /// Of a linear sum: by how much the factor of the map's position exceeds that of the pass's, unless that is zero.
  std::unordered_map<ir::Value, Word> skews_;
  ir::ValueSet others_;  ///< What depends on the map's position in any other way.
  ir::ValueSet own_;
  std::vector<Window> windows_;
};

/// Gives arrays with the items of a map of scalars, in a time that does not grow with the length of the windows that it
/// reduces. Nothing if it has no such windows. `top` is null inside a map or a pass.
std::optional<ir::Values> scanWindows(ir::Builder& builder, const ir::Map& map, bool whole, const TopLevel* top);

/// Gives the body of a top-level map, without sorts of windows from which it reads only a few items.
ir::Region rankWindows(ir::Builder& builder, const ir::Map& map, const TopLevel& top);

}  // namespace pipec::passes::lift
