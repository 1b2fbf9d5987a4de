// What one test can settle about a block of a pass's positions, and about all the loops that they run.
//
// An index that is affine in the positions of the pass and of its loops is least and greatest at corners of that box.
// If those are in range, its load needs no clamp, and its check cannot fail.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "compiler/codegen/Affine.h"
#include "compiler/ir/ValueSet.h"

namespace pipec::codegen {

/// A pass over the items of rows of one width, which finds its row by dividing the position.
struct Grid {
  ir::Value row;
  ir::Value width;

  static std::optional<Grid> of(const ir::Module& module, const ir::Stmt& pass);

  /// From a position to the one below it.
  ByAxis down(const ir::Module& module, ir::Value position) const;
};

/// Whether each of a pass's stores fills a new buffer, with an item at every position.
bool storesDensely(const ir::Module& module, const ir::Region& body);

/// One side of a block of positions: `count` of them, each a `move` after the one before.
struct Side {
  ByAxis move;
  Value count;
};

class Nest {
 public:
  struct Read {
    ir::Value buffer;
    Affine index;
    ir::Value loop;  ///< The position of the innermost pass around it, which may be the nest's own.
  };

  /// What a nest says of a pass with a grid holds only from this width on.
  static constexpr int64_t kLeastWidth = 2;

  Nest(const ir::Module& module, const ir::Region& body, const std::optional<Grid>& grid);

  /// Whether all positions run the same loops for equally long, and those only reduce.
  bool isRegular() const { return isRegular_; }
  /// The loads that the test covers, by their results.
  const std::map<ir::Value, Read>& reads() const { return reads_; }
  /// The results of those that go along memory from row to row of the grid, and not along a row.
  ir::Values turnedReads() const;
  /// Whether the test or those loads need to know the row.
  bool usesRow() const;

  /// Binds the results of the statements that `settles` holds for, as they are throughout a block that passes the test.
  /// `corner` knows its first position, and that one's row.
  void assume(Evaluator& corner) const;
  /// Emits the test, after that.
  Value test(const Evaluator& corner, std::span<const Side> sides) const;
  Value longestLoop(const Evaluator& corner) const;
  bool settles(const ir::Stmt& stmt) const;

 private:
  /// That `index` plus any of the offsets from `lowest` to `highest` is natural, and below the limit, which is a
  /// number, a buffer's capacity, or none.
  struct Range {
    Affine index;
    ir::Value limit;

    auto operator<=>(const Range&) const = default;
  };
  struct Offsets {
    int64_t lowest, highest;
  };

  void visit(const ir::Block& block, ir::Value loop, bool isCovered);
  void visitPass(const ir::Pass& pass);
  void visitCompute(const ir::Stmt& stmt, bool atTop);
  std::optional<Affine> assumeUnclamped(const ir::Compute& node, std::set<Affine>& premises) const;
  std::optional<Affine> assumeSteady(ir::Value quotient, const Affine& dividend, ir::Value divisor);
  void visitCheck(const ir::Check& check);
  void decideComparisons();
  bool isFixed(ir::Value value) const { return !own_.has(value); }
  std::optional<Affine> affineOf(ir::Value value) const;
  Polynomial polynomialOf(ir::Value fixed) const;
  /// Its affine form, whose premises the test then covers.
  std::optional<Affine> relyOn(ir::Value value);
  bool require(const Affine& index, ir::Value limit);
  Value holds(const Evaluator& corner, const Range& range, Offsets offsets, std::span<const Side> sides) const;

  const ir::Module& module_;
  const ir::Region& body_;
  std::optional<Grid> grid_;
  bool isRegular_ = true;
  ir::ValueSet own_;
  std::map<ir::Value, Affine> affine_;
  /// What must be natural for a value to have its affine form, which ignores the clamps on its way.
  std::map<ir::Value, std::set<Affine>> premises_;
  std::map<ir::Value, ir::Value> lengthOfLoop_;
  std::map<ir::Value, Polynomial> ownLengths_;  ///< Those that the nest computes, though they do not change.
  std::map<ir::Value, Read> reads_;
  std::map<Range, Offsets> ranges_;
  std::map<ir::Value, bool> truths_;
  /// Quotients that change seldom, such as the number of a row's image. They are taken to be those of the corner.
  std::map<ir::Value, Range> quotients_;
};

}  // namespace pipec::codegen
