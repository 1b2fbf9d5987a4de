// The threads that run one row: some lanes of a warp, a block, or a *crew* of blocks. The host chooses which, so the
// same code serves them all.
#pragma once

#include "compiler/codegen/Monoid.h"
#include "compiler/codegen/gpu/GpuEmitter.h"

namespace pipec::codegen {

/// What comes before a warp's part of a round. A result is `outer + (inner + own)`, and each of those totals is exactly
/// the last result of the part before, so that a total of floats cannot fall between parts.
struct RoundPrefix {
  Values outer, inner;
  Values total;  ///< To the end of the round.
};

/// Every thread of the team must make each call, and so must those of the other teams in its warp.
class Team {
 public:
  struct Limits {
    int64_t stateFields;     ///< Of the largest state that warps hand each other; zero if they never do.
    bool hasWarps, hasCrew;  ///< Whether it may have more than a warp, and more than a block.
  };

  Team(GpuEmitter& k, const plan::TeamChoice<plan::Argument>& arguments, const Limits& limits);

  /// The zeroed words that each block of a crew needs.
  int64_t wordsPerBlock() const { return kTurns * wordsPerBox(); }

  /// As `u32`s. The team has a *part* of each round for each of its warps, of which it has `lanes` lanes.
  Value lanes() const { return lanes_; }
  Value laneBits() const { return laneBits_; }
  Value lane() const { return k_.lane() & (lanes_ - 1); }
  Value parts() const { return warps_ * crew_; }
  Value part() const { return (seat_ * warps_) + select(warps_ > 1, k_.warp(), 0); }
  /// As `i64`s.
  Value member() const { return ((part() * lanes_) + lane()).to(Scalar::I64); }
  Value size() const { return (parts() * lanes_).to(Scalar::I64); }
  /// Among all teams, and among those of the block.
  Value number() const { return number_; }
  Value placeInBlock() const { return place_; }
  /// How many items each thread has of a row of the usual width, as a `u32`.
  Value usualItems() const { return items_; }

  /// Whether it holds for any team of the warp.
  Value inAny(Value condition) const { return k_.ballot(condition) != 0; }
  /// Orders the accesses to the team's memory. A crew has none.
  void meet() const;

  /// Gives every thread the same total of all their states, in any order. The first is for a warp's lanes, and the
  /// second takes its result.
  Values totalOfLanes(const Monoid& monoid, const Values& own, bool isExact) const;
  Values totalOfParts(const Monoid& monoid, const Values& own, bool isExact) const;
  /// `own` is the total of the warp's part, and `carry` that of the rounds before.
  RoundPrefix prefixOf(const Monoid& monoid, const Values& carry, const Values& own) const;

 private:
  /// A block may post its next letter before the others have read its last, but not the one after that.
  static constexpr int64_t kTurns = 2;

  int64_t wordsPerBox() const { return 2 * limits_.stateFields; }
  FieldArrays cellsLike(const Values& state) const;
  void amongWarps(const Values& own, const std::function<void(const FieldArrays&)>& read) const;
  void amongBlocks(const Values& own, const std::function<void(const FieldArrays&)>& read) const;
  Values agreed(const Values& total, Value lanes, bool isExact) const;
  Values treeOf(const Monoid& monoid, const FieldArrays& cells, Value count, bool isExact) const;
  Values fold(const Monoid& monoid, const FieldArrays& cells, Value count, Value own, const Vars& before) const;

  GpuEmitter& k_;
  Limits limits_;
  Value laneBits_, lanes_, warps_, crew_;
  Value firstBlock_;  ///< Of its crew, in the order in which blocks started.
  Value seat_;        ///< The block's number in its crew.
  Value number_, place_, items_;
  Pointer cells_;
  Var letters_;  ///< How many the block has posted.
};

}  // namespace pipec::codegen
