#pragma once

#include "runtime/Value.h"
#include "tools/pipec/Options.h"
#include "tools/pipec/Program.h"
#include "tools/pipec/data/ReadAhead.h"

namespace pipec::cli {

/// Of the files that the bindings name.
data::ReadAhead startReading(const std::vector<Binding>& bindings);

/// Each of the plan's inputs on the device, or nothing where its default serves.
std::vector<std::optional<rt::DeviceValue>> loadInputs(const Program& program, const std::vector<Binding>& bindings,
                                                       const data::ReadAhead& files);

/// `pipec run` and `pipec eval`. A run that fails writes no file and prints no output.
void run(const Options& options);

}  // namespace pipec::cli
