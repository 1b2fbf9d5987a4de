// From a run's arguments to its inputs.
#pragma once

#include <memory>
#include <vector>

#include "compiler/driver/run/Ports.h"
#include "tools/data/files/ReadAhead.h"
#include "tools/pipec/Options.h"

namespace pipec::cli {

using Inputs = std::vector<std::unique_ptr<driver::InputSource>>;

/// Of the files that the arguments name. Under a memory limit it reads nothing.
data::ReadAhead startReading(const Options& options);

/// In the plan's order, without those that are left to their defaults. The plan and the files must outlive them.
Inputs openInputs(const rt::Plan& plan, const Options& options, data::ReadAhead& files);

/// Throws if a file has changed under the run. Comes before any result is shown, and before any failure is reported.
void requireUnchanged(const Inputs& inputs);

}  // namespace pipec::cli
