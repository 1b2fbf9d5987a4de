// How long the passes in a row's code can be, in terms of values from outside the row.
#pragma once

#include <map>
#include <optional>

#include "compiler/ir/Term.h"
#include "compiler/passes/lift/RowCode.h"

namespace pipec::passes::lift {

/// The statements of a row's code that hold no pass or sort, and need none. Positional ones are left out too.
ir::Block lightPartOf(const ir::Region& body);

struct Extent {
  ir::Term most;
  ir::Term usual;
};

/// It emits at top level.
class Extents {
 public:
  Extents(ir::Builder& builder, ir::Value rows, const ir::Region& body);

  /// Of a length in the row's code. Where nothing else bounds it, a pass over the rows measures it.
  std::optional<Extent> of(ir::Value length);

  /// Whether any length had to be measured.
  bool areUneven() const { return !measured_.empty(); }
  /// A `bool`: whether teams that suit the usual row would be done with the longest in time.
  ir::Term areBalanced() const { return balanced_; }

 private:
  std::optional<Extent> find(ir::Value length, bool mayMeasure);
  std::optional<Extent> derive(ir::Value length, bool mayMeasure);
  Extent measure(ir::Value length);

  ir::Builder& b_;
  RowCode whole_, light_;
  std::map<ir::Value, Extent> measured_;
  ir::Term balanced_;
};

}  // namespace pipec::passes::lift
