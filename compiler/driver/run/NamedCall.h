// A call of a job's program, or of one of its parts, whose inputs and outputs go by name.
#pragma once

#include <map>
#include <string>

#include "compiler/driver/run/Job.h"
#include "runtime/api/Call.h"

namespace pipec::driver {

using NamedValues = std::map<std::string, rt::DeviceValue>;

/// Smaller arrays are lost among what the process takes anyway.
constexpr size_t kLeastCap = size_t{1} << 20;

class NamedCall {
 public:
  /// `shared` has the inputs that all runs have in common, and `totals` is added to. All must outlive it.
  NamedCall(const Job& job, std::shared_ptr<const rt::Program> program, const NamedValues& shared,
            pipec_run_stats& totals);

  const rt::Plan& plan() const { return call_.program().plan(); }
  const rt::Input* findInput(const std::string& name) const;
  /// Holds a run to a limit where its needs depend on its items, and so could not be foreseen. It is on each array and
  /// not on their sum, which would depend on how far other threads have got.
  size_t& cap() { return call_.machine().workspace().cap; }

  /// Takes only the inputs that the program declares, and waits for its named outputs.
  NamedValues run(const NamedValues& own);
  /// One of those, on the host, laid out as the job's own program would give it.
  rt::HostValue fetch(const std::string& name, const NamedValues& results) const;
  /// Sets each of those in the job's sink.
  void deliver(const NamedValues& results) const;

 private:
  const Job& job_;
  const NamedValues& shared_;
  pipec_run_stats& totals_;
  rt::Call call_;
};

}  // namespace pipec::driver
