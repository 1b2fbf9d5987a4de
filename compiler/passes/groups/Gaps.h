// Resolving a grouping copies the code after it, so for many groupings the work would grow with the square of their
// number. Code that has been resolved already, and reads none of this grouping's rows, is left out of the copy.
#pragma once

#include <vector>

#include "compiler/ir/Module.h"

namespace pipec::passes::groups {

class Gaps {
 public:
  /// Takes such statements out of `code`, from position `first` on. `code` has the leaves of the `ir::Groups` as
  /// parameters. In place of each run of them stands a mark, which uses what they used and survives any copy.
  Gaps(ir::Module& module, ir::Region& code, size_t first);

  /// Puts them back in a copy of the code, the last run as a bundle. Branches on `true` give them their inputs under
  /// the old names.
  ir::Block fill(const ir::Block& copy) const;

 private:
  struct Gap {
    ir::Block statements;
    ir::Values needs;  ///< What the code defines for them, unless for an earlier gap too.
  };

  ir::Module& module_;
  std::vector<Gap> gaps_;
};

/// Code from `Gaps::fill` may go to other `Gaps` as it is, and anywhere else only through this.
ir::Block unbundled(const ir::Module& module, const ir::Block& block);

}  // namespace pipec::passes::groups
