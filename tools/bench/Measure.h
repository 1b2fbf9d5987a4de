// Pipe's side of a trial.
#pragma once

#include <memory>
#include <string>

#include "runtime/api/Call.h"
#include "runtime/api/Gpu.h"
#include "tools/bench/peers/Trial.h"

namespace pipec::bench {

/// A compiled script, loaded on a GPU.
struct Module {
  Module(rt::Gpu& gpu, std::shared_ptr<rt::Device> device, const std::string& ptx, const std::string& code);

  std::shared_ptr<rt::Device> device;
  std::shared_ptr<const rt::Program> program;
};

struct Measurement {
  double milliseconds;
  rt::Stats stats;
  std::string fault;  ///< How the outputs depart from the peer's, or from each other. Empty if they do not.
};

/// Times a compiled script on the trial's inputs: all the work of a run, up to the wait for its results.
Measurement measure(const Module& module, const Trial& trial);

}  // namespace pipec::bench
