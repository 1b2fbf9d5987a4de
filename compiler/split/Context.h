// The state of rewriting a program to cover one chunk: above all, which of its values are spread over the chunks.
#pragma once

#include <unordered_map>

#include "compiler/ir/Rewriter.h"
#include "compiler/split/Guards.h"
#include "compiler/split/State.h"

namespace pipec::split {

/// Names a way of cutting arrays into chunks, by what made it from that of the large inputs, which is empty. Arrays
/// with one cut have the same positions in each chunk, until one of them ends.
using Cut = ir::Values;

/// The positions of an array that fall in this chunk.
struct Space {
  Cut cut;
  ir::Value base;  ///< How many come before them.
  ir::Value length;
};

/// A position that falls in this chunk, or a column of such, counted from the chunk's start.
struct Position {
  Cut cut;
  ir::Value local;
};

/// What stands for a total that an array's first item decides, in the chunks from that item's on.
struct Lead {
  Cut cut;  ///< The array's.
  ir::Value soFar;
};

/// The keys are values of the unsplit program. In the split one, a column is just this chunk's, but a position stays
/// global and a length is the total.
struct Spaces {
  std::unordered_map<ir::Value, Space> ofLength;
  /// The lengths of small arrays that have been checked to equal that of a large one.
  std::unordered_map<ir::Value, Space> ofEqualLength;
  std::unordered_map<ir::Value, Cut> columns;
  /// Where the rows of a chunk start. Only the checker's code for loading and storing rows reads these.
  std::unordered_map<ir::Value, Space> offsets;
  std::unordered_map<ir::Value, Position> positions;

  bool isChunked(ir::Value value) const { return columns.contains(value); }
  /// That of an array of this length, if it has one.
  const Space* find(ir::Value length) const;
  bool anyChunked(std::span<const ir::Value> values) const;
};

struct Context {
  ir::Builder& builder;
  const ir::Rewriter& scope;  ///< Knows what stands for each value of the unsplit program.
  State& state;
  Guards guards{builder, state};
  Spaces spaces;
  std::unordered_map<ir::Value, Lead> leads;  ///< By the totals, in the split program.

  /// That of an array of this length which has chunked columns.
  Space spaceOf(ir::Value length) const;
  /// Notes the space of a new array, of which this chunk has `share` items. Gives its whole length.
  ir::Value addSpace(ir::Value length, const Cut& cut, ir::Value share);
  /// The parts of columns that fall in this chunk.
  ir::Values columnsIn(const Space& space, std::span<const ir::Value> columns);
  /// For values of the split program: those that follow from leads are computed from what is known so far, and then
  /// hold only if the space has items in this chunk. The others stay as they are.
  ir::Values knownIn(const Space& space, ir::Values values);
  /// Blames the statement that is being rewritten.
  [[noreturn]] void refuse(const char* reason) const;
};

template <class T>
const T* factIn(const std::unordered_map<ir::Value, T>& facts, ir::Value value) {
  const auto found = facts.find(value);
  return found == facts.end() ? nullptr : &found->second;
}

}  // namespace pipec::split
