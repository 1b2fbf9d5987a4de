// The parts of a job that runs in chunks, and how large a chunk is.
#pragma once

#include <variant>
#include <vector>

#include "compiler/driver/run/Fit.h"

namespace pipec::driver {

/// One chunk is computed while the others are read, copied or written.
constexpr size_t kChunksAtOnce = 4;

struct LargeInput {
  InputSource* input;
  size_t chunkBytes;  ///< Ends a chunk early where its items are larger than the first ones were.
};

struct Split {
  std::shared_ptr<const rt::Program> chunk;
  std::shared_ptr<const rt::Program> combine;
  std::shared_ptr<const rt::Program> finish;
  std::vector<LargeInput> large;  ///< The largest first.
  int64_t chunkItems = 0;
  size_t chunkFootprint = 0;
};

/// Splits as much as the script allows. Under a limit that the device can grant, the same run gets the same chunks.
std::variant<Split, Obstacle> splitToFit(const Job& job, const Fit& fit);

}  // namespace pipec::driver
