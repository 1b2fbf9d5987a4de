// From the command line to a script, and to a program on a device.
#pragma once

#include <memory>

#include "tools/pipec/Options.h"

namespace pipec::cli {

Source readScript(const Options& options);

/// Compiles the script, or reads the compiled file, for the device asked for. `auto` says which it chose and why.
std::shared_ptr<const driver::Program> loadProgram(const Options& options);

}  // namespace pipec::cli
