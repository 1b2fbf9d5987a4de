// Rows as text for the terminal, and as lines of JSON for report.py.
#pragma once

#include <string_view>

#include "tools/bench/Measure.h"
#include "tools/bench/Options.h"
#include "tools/bench/Schedule.h"

namespace pipec::bench {

/// Holds nothing back, so that a process may die at any time.
class Report {
 public:
  Report(const Options& options, const Schedule& schedule) : options_(options), schedule_(schedule) {}

  void begin(std::string_view gpu) const;
  void add(const Row& row, const Trial& trial, const Measurement& pipe) const;
  void addFailure(const Row& row, std::string_view reason) const;

 private:
  void print(const Row& row, std::string_view figures, std::string_view verdict) const;
  std::string identify(const Row& row) const;
  void record(std::string_view members) const;

  const Options& options_;
  const Schedule& schedule_;
};

}  // namespace pipec::bench
