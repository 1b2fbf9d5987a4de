// Choosing which inputs of a run to read in chunks, and how large a chunk is.
#pragma once

#include <variant>
#include <vector>

#include "tools/pipec/stream/Fit.h"

namespace pipec::stream {

/// One chunk is computed while the others are read, copied or written.
constexpr size_t kChunksAtOnce = 4;

struct LargeInput {
  const cli::Input* input;
  size_t chunkBytes;  ///< Ends a chunk early where its items are larger than the first ones were.
};

struct Split {
  HostProgram chunk;
  HostProgram combine;
  HostProgram finish;
  std::vector<LargeInput> large;  ///< The largest first.
  int64_t chunkItems = 0;
  size_t chunkFootprint = 0;
};

/// Splits as much as the script allows. Under a limit that the device can grant, the same run gets the same chunks.
std::variant<Split, Obstacle> chooseSplit(const cli::Program& program, CompileOptions options, const Fit& fit);

}  // namespace pipec::stream
