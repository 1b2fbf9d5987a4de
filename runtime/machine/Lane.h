// A device as a call sees it: one queue of work, with the ways to and from a caller's layout.
#pragma once

#include "runtime/machine/Transfers.h"

namespace pipec::rt {

/// Any thread may release one of its blocks at any time.
class Lane : public Device {
 public:
  /// Finishes the work so far, which is never recorded, and joins a stream of the caller's for the rest.
  virtual void join(void* /*stream*/) {}
  /// Whether work is now being recorded instead of done.
  virtual bool isRecording() const { return false; }

  using Device::copy;
  virtual void copy(const ColumnCopy& copy) = 0;
  /// From the host's memory to a dense column. Waits for that.
  virtual void gather(const ColumnCopy& copy) = 0;
  virtual void put(std::span<const WordCopy> words) = 0;
  virtual void check(const OffsetsCheck& check) = 0;
};

}  // namespace pipec::rt
