// What `--debug` adds to a plan. The plan starts with a rehearsal, which runs the tests and changes nothing that the
// script reads. Each line that a kernel comes from is a site whose message is the kernel's name.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/plan/Plan.h"
#include "runtime/values/Error.h"

namespace pipec::rt {

/// A plan that has this label waits after each launch, and logs those after the label.
constexpr Label kEndOfRehearsal{UINT32_MAX};

/// How the message of a test's own site starts. Its further lines are shown after the excerpt.
constexpr std::string_view kFinding = "--debug: ";

inline bool isFinding(const Site& site) { return site.message.starts_with(kFinding); }

/// A failure at such a site. Any other error only ends the rehearsal.
class Finding : public Error {
 public:
  explicit Finding(const std::string& message) : Error(Kind::Run, message) {}
};

/// Makes a plan that was compiled without `--debug` log its launches. It has no tests or lines.
void logLaunches(Plan& plan);

/// Writes to standard error.
class LaunchLog {
 public:
  explicit LaunchLog(const Plan& plan);

  /// `number` counts a run's launches from 1.
  void announce(int64_t number, uint32_t kernel, int64_t blocks) const;
  /// The error, with a note that names the launch.
  Error blame(const Error& error, int64_t number, uint32_t kernel) const;
  static void noteEarlyEnd(const Error& reason);

 private:
  const Plan& plan_;
  std::vector<std::string> lines_;  ///< For each kernel.
};

}  // namespace pipec::rt
