// Putting all of a run's inputs on the device.
#pragma once

#include "compiler/driver/run/NamedCall.h"

namespace pipec::driver {

struct WholeInputs {
  /// The one that takes them. Where some texts come as codes, that is the script compiled again for those.
  std::shared_ptr<const rt::Program> program;
  NamedValues values;
};

WholeInputs uploadWhole(std::shared_ptr<const rt::Program> program,
                        std::span<const std::unique_ptr<InputSource>> inputs, rt::Device& device);

}  // namespace pipec::driver
