// Pipe's side of a trial.
#pragma once

#include <string>

#include "runtime/Interpreter.h"
#include "tools/bench/Trial.h"

namespace pipec::bench {

struct Measurement {
  double milliseconds;
  rt::Stats stats;
  std::string fault;  ///< How the outputs depart from the peer's, or from each other. Empty if they do not.
};

/// Times a compiled script on the trial's inputs: all the work of a run, up to the wait for its results.
Measurement measure(rt::Gpu& gpu, Trial& trial, const std::string& ptx);

}  // namespace pipec::bench
