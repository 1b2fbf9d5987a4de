// Pipe's side of a trial.
#pragma once

#include <memory>
#include <string>

#include "runtime/machine/Gpu.h"
#include "runtime/machine/Interpreter.h"
#include "tools/bench/peers/Trial.h"

namespace pipec::bench {

/// A compiled script, loaded on a GPU that must outlive it.
struct Module {
  Module(rt::Gpu& gpu, const std::string& ptx, const std::string& code);

  rt::Gpu& gpu;
  rt::Plan plan;
  std::unique_ptr<rt::Kernels> kernels;
};

struct Measurement {
  double milliseconds;
  rt::Stats stats;
  std::string fault;  ///< How the outputs depart from the peer's, or from each other. Empty if they do not.
};

/// Times a compiled script on the trial's inputs: all the work of a run, up to the wait for its results.
Measurement measure(const Module& module, const Trial& trial);

}  // namespace pipec::bench
