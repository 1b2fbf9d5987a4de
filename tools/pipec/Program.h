// From the command line to kernels on a device.
#pragma once

#include <memory>

#include "runtime/Device.h"
#include "runtime/Plan.h"
#include "tools/pipec/Options.h"

namespace pipec::cli {

struct Program {
  rt::Plan plan;
  std::unique_ptr<rt::Device> device;
  std::unique_ptr<rt::Kernels> kernels;  ///< After the device, which must outlive them.
};

Source readScript(const Options& options);

/// Compiles the script, or reads the compiled file, for the device asked for. `auto` says which it chose and why.
Program loadProgram(const Options& options);

}  // namespace pipec::cli
