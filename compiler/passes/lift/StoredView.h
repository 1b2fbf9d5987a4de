// Computes all the items of a view at once, where the view is defined.
#pragma once

#include <unordered_map>

#include "compiler/passes/Views.h"

namespace pipec::passes::lift {

/// What must be done for code that stands outside any map or pass.
struct TopLevel {
  using Rewrite = std::function<ir::Region(ir::Value rows, const ir::Region& body)>;

  Rewrite hoist;  ///< Emits the invariants of the body of a map, and gives the rest.
  Rewrite lift;   ///< The same with its passes lifted too.
  /// Emits buffers with the items of the rows of a map, whose body may still hold passes, end to end.
  std::function<ir::Values(const ir::Map& rows, ir::Value width)> storeRows;
};

/// Emits buffers with the items of a map of scalars.
using Fill = std::function<ir::Values(const ir::Map& map)>;

/// The plain way to fill them. `top` is null inside a map or a pass.
ir::Values storeEach(ir::Builder& builder, const ir::Map& map, const TopLevel* top);

/// Gives arrays with the map's items, which are stored if the condition holds and else computed where they are read.
/// Unless the map is read `whole`, an item's failure is stored with it, and reported where that item is read.
ir::Values storedView(ir::Builder& builder, const ir::Map& map, ir::Value condition, bool whole, const Fill& fill);

/// Copies the body of a map, with loads in place of statements whose results have been stored for each position.
class Reloader : public ViewReader {
 public:
  Reloader(ir::Builder& builder, const ir::Values& results, const ir::Values& arrays, ir::Value position);

 protected:
  ir::Values rewrite(const ir::Stmt& stmt) override;

 private:
  ir::Value position_;
  std::unordered_map<ir::Value, ir::Value> arrays_;
};

}  // namespace pipec::passes::lift
