// Which passes run as `Lanes`, and in what order a block then takes its positions.
#pragma once

#include <memory>

#include "compiler/codegen/Tuning.h"
#include "compiler/codegen/cpu/Lanes.h"

namespace pipec::codegen {

/// Positions that run as `Lanes`.
struct Segment {
  Value first, count;
  Value isStaged;  ///< Whether the items of `staged` are there.
  Value row = {};  ///< If the nest uses it.
  Lanes::Staged staged = {};
};

struct LaneSchedule {
  /// For a pass without scans. Null unless it has regular loops, or reads a matrix down its columns.
  static std::unique_ptr<LaneSchedule> of(const ir::Module& module, const ir::Stmt& pass, const Tuning& tuning);

  /// Cuts the positions from `first` up to `end` into segments of at most `lanes`, each in one row if the nest
  /// uses that. They come in order unless the pass only maps. If the rows are too narrow, it runs `otherwise` instead.
  void forEachSegment(const Evaluator& scope, Value first, Value end, const std::function<void(const Segment&)>& visit,
                      const std::function<void()>& otherwise) const;

  ir::Value position;
  std::optional<Grid> grid;
  Nest nest;
  bool onlyMaps;
  int64_t lanes = 0;
  /// So many rows are taken together, so that the cache still has the lines that the one before has read.
  int64_t band = 1;
  /// The results of the loads that run down columns. Each tile of them is first read along memory, into a table.
  ir::Values turned = {};
};

}  // namespace pipec::codegen
