// The loops inside a step, and which of them repeat work.
#pragma once

#include <map>
#include <tuple>

#include "compiler/explain/Names.h"
#include "compiler/explain/Report.h"

namespace pipec::explain {

class Loops {
 public:
  Loops(const ir::Module& module, const Names& names) : module_(module), names_(names) {}

  /// Adds those inside the pass or the sort that makes the step with that number.
  void addTo(Step& step, size_t number, const ir::Stmt& stage);

 private:
  class Lister;

  /// A loop's line, its size and the arrays that it reads, which together tell that another is a copy of it.
  using Likeness = std::tuple<uint32_t, int64_t, ir::Values>;

  const ir::Module& module_;
  const Names& names_;
  std::map<Likeness, size_t> firstSteps_;
};

}  // namespace pipec::explain
