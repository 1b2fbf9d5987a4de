// Failures as values, for code that runs before it is known whether the script needs its results.
#pragma once

#include <map>

#include "compiler/ir/Builder.h"

namespace pipec::passes {

/// The ways in which some code can fail. A *failure* is a list of scalars: which check failed first, or zero for none,
/// and then the values for its message.
class Failures {
 public:
  struct Outcome {
    ir::Values results;  ///< Unspecified after a failure.
    ir::Values failure;
  };

  Failures(ir::Builder& builder, const ir::Block& code);

  /// False if the code can fail in a sort or in an `Accumulate`, or at very many sites, or if threads share it.
  bool canBeCaught() const { return canBeCaught_; }

  /// Emits a copy of a region of that code which does not fail, and starts no long work once it would have.
  Outcome apply(const ir::Region& region, const ir::Values& arguments) const;
  /// Emits checks that fail as the code would have.
  void report(const ir::Values& failure) const;

  /// Where several positions of a pass fail, the failure is one at the greatest of their sites.
  ir::Value isAt(const ir::Values& failure, uint32_t site) const;
  ir::Value isNone(const ir::Values& failure) const;

 private:
  class Catcher;

  struct Site {
    ir::Value number;
    std::vector<size_t> places;  ///< Of its values in a failure. Sites share them.
  };

  void add(const ir::Check& check);

  ir::Builder& b_;
  std::map<uint32_t, Site> sites_;
  ir::Values none_;
  bool canBeCaught_ = true;
};

}  // namespace pipec::passes
