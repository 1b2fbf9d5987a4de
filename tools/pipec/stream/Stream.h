// Running a split script over its inputs, a chunk at a time.
#pragma once

#include <span>

#include "tools/pipec/Outputs.h"
#include "tools/pipec/stream/CappedDevice.h"
#include "tools/pipec/stream/Split.h"

namespace pipec::stream {

struct Totals {
  rt::Stats stats;  ///< Counts are summed over all the parts' runs, and the storage is the most that any took.
  int64_t chunks = 0;
  double startMs = 0;  ///< To start threads and pin buffers.
  double runMs = 0;    ///< From then until the outputs are complete.
};

/// Gives `outputs` all that it needs to deliver.
Totals run(const Split& split, CappedDevice& device, std::span<const cli::Input> inputs, cli::Outputs& outputs);

}  // namespace pipec::stream
