// Reads the large inputs' chunks ahead of their use.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "compiler/driver/run/Uploader.h"

namespace pipec::driver {

/// The same positions of each large input. One that has ended has no items.
struct Chunk {
  int64_t length = 0;
  std::vector<rt::HostValue> values;
  std::optional<Upload> upload;  ///< If they are on their way to a GPU.
  double share = 0;              ///< How much of the largest input has been read, from 0 to 1.
};

/// It must outlive its chunks.
class Feeder {
 public:
  /// Both must outlive it.
  Feeder(const Split& split, rt::Device& device);

  /// After the last it gives empty ones. The one before should have gone by now, to make room.
  Chunk next();

 private:
  Chunk read();

  const Split& split_;
  std::optional<Uploader> uploader_;
  std::deque<std::future<Chunk>> ahead_;
  host::ThreadPool reader_{2};  ///< With one worker. Last, so that it ends first.
};

}  // namespace pipec::driver
