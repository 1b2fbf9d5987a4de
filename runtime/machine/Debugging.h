// What a run adds for a plan that has a rehearsal, as those compiled with `--debug` do.
#pragma once

#include <cstdint>
#include <string>

#include "runtime/machine/Device.h"
#include "runtime/plan/Plan.h"
#include "runtime/values/Error.h"

namespace pipec::rt {

/// A failure at a site of `Fault::Finding`.
class Finding : public Error {
 public:
  explicit Finding(const std::string& message) : Error(Kind::Run, message) {}
};

/// Makes a plan that was compiled without `--debug` log its launches. It has no tests or lines.
void logLaunches(Plan& plan);

/// Writes to standard error.
class LaunchLog {
 public:
  explicit LaunchLog(const Plan& plan) : plan_(plan) {}

  /// `number` counts a run's launches from 1.
  void announce(int64_t number, uint32_t kernel, Grid grid) const;
  /// The error, with a note that names the launch.
  Error blame(const Error& error, int64_t number, uint32_t kernel) const;
  static void noteEarlyEnd(const Error& reason);

 private:
  const Plan& plan_;
};

}  // namespace pipec::rt
