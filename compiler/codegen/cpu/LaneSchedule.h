// Which passes run as `Lanes`, and in what order a block then takes its positions.
#pragma once

#include <memory>

#include "compiler/codegen/Nest.h"
#include "compiler/codegen/Tuning.h"

namespace pipec::codegen {

struct LaneSchedule {
  /// For a pass without scans. Null unless it has regular loops, or reads a matrix down its columns.
  static std::unique_ptr<LaneSchedule> of(const ir::Module& module, const ir::Stmt& pass, const Tuning& tuning);

  /// Cuts the positions from `first` up to `end` into segments of at most `lanes`, each in one row if the nest
  /// uses that. They come in order unless the pass only maps. If the rows are too narrow, it runs `otherwise` instead.
  void forEachSegment(const Evaluator& scope, Value first, Value end,
                      const std::function<void(Value first, Value count, Value row)>& visit,
                      const std::function<void()>& otherwise) const;

  std::optional<Grid> grid;
  Nest nest;
  bool onlyMaps;
  int64_t lanes = 0;
  /// So many rows are taken together, so that the cache still has the lines that the one before has read.
  int64_t band = 1;
};

}  // namespace pipec::codegen
