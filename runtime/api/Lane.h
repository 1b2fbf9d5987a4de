// A device and a program's kernels, as one call of the C API sees them.
#pragma once

#include <functional>
#include <memory>

#include "runtime/machine/Transfers.h"

namespace pipec::rt {

/// All its work happens in one order. Any thread may release a block of its device at any time.
class Lane {
 public:
  virtual ~Lane() = default;

  virtual Device& device() = 0;
  virtual Kernels& kernels() = 0;

  /// Finishes the work so far, which is never recorded, and joins the caller's stream for the rest.
  virtual void join() {}
  /// Whether work is now being recorded instead of done.
  virtual bool isRecording() { return false; }

  virtual void copy(const ColumnCopy& copy) = 0;
  /// From the host's memory to a dense column. Waits for that.
  virtual void gather(const ColumnCopy& copy) = 0;
  virtual void put(std::span<const WordCopy> words) = 0;
  virtual void check(const OffsetsCheck& check) = 0;
};

/// Gives the lane for a stream. Any number of threads may call it at once.
using LaneMaker = std::function<std::shared_ptr<Lane>(void* stream)>;

/// Does nothing, and throws rather than wait, so that a run on it only shows what memory it would take on `real`.
std::shared_ptr<Lane> makeDryLane(Lane& real);

}  // namespace pipec::rt
