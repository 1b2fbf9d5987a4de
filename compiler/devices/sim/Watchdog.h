// Tells a simulated launch that is deadlocked from one that is slow.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>

namespace pipec::host::sim {

/// Each worker reports after a fixed number of pauses. Counting those, not time, means that a worker that is busy, or
/// that the system has set aside, is never taken for a stalled one.
class Watchdog {
 public:
  /// Workers are numbered from zero.
  void watch(size_t workers);
  void forget(size_t worker);

  /// Throws `std::logic_error` once every worker has made many reports since the last that was not `stalled`.
  void report(size_t worker, bool stalled);

 private:
  void noteProgress();

  std::mutex mutex_;
  std::map<size_t, uint64_t> stalledReports_;
};

}  // namespace pipec::host::sim
