// Combines the states of chunks as they arrive.
#pragma once

#include <optional>
#include <vector>

#include "compiler/driver/run/NamedCall.h"

namespace pipec::driver {

/// States of equally many chunks are combined first, so that rounding errors grow with the logarithm of their number.
/// Those that wait for a partner take memory, so a large one waits only behind one of twice its size. Together they
/// then take at most twice what the first does, and yet a table that grows is not copied for each chunk.
class States {
 public:
  /// The part must outlive it.
  States(NamedCall& combine, size_t waitingBytes) : combine_(combine), waitingBytes_(waitingBytes) {}

  void add(rt::DeviceValue state);
  /// The state of all the chunks so far, if there are any.
  std::optional<rt::DeviceValue> total();
  /// As much of that as the next chunk needs.
  std::optional<rt::DeviceValue> before() { return brief_ ? brief_ : total(); }

 private:
  struct Stretch {
    rt::DeviceValue state;
    int64_t chunks;
  };

  void combineLastTwo();
  bool areLastTwoDue() const;

  NamedCall& combine_;
  size_t waitingBytes_;
  std::vector<Stretch> stretches_;
  std::optional<rt::DeviceValue> brief_;  ///< The total without its tables, if the part can leave those out.
};

}  // namespace pipec::driver
