// Combines the states of chunks as they arrive.
#pragma once

#include <optional>
#include <vector>

#include "compiler/driver/run/NamedCall.h"

namespace pipec::driver {

/// States of equally many chunks are combined first, so that rounding errors grow with the logarithm of their number.
/// Those that wait for a partner take memory, so large ones are combined at once.
class States {
 public:
  /// The part must outlive it.
  States(NamedCall& combine, size_t waitingBytes) : combine_(combine), waitingBytes_(waitingBytes) {}

  void add(rt::DeviceValue state);
  /// The state of all the chunks so far, if there are any.
  std::optional<rt::DeviceValue> total();

 private:
  struct Stretch {
    rt::DeviceValue state;
    int64_t chunks;
  };

  void combineLastTwo();
  size_t bytes() const;

  NamedCall& combine_;
  size_t waitingBytes_;
  std::vector<Stretch> stretches_;
};

}  // namespace pipec::driver
