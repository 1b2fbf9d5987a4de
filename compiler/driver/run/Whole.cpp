#include "compiler/driver/run/Whole.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/driver/load/Program.h"

namespace pipec::driver {

WholeInputs uploadWhole(std::shared_ptr<const rt::Program> program,
                        std::span<const std::unique_ptr<InputSource>> inputs, rt::Device& device) {
  const auto* compiled = dynamic_cast<const Program*>(program.get());
  checker::Layouts layouts = compiled ? compiled->options().layouts : checker::Layouts{};
  const auto isCoded = [&](const InputSource& input) {
    return compiled && compiled->script() && !input.codedLeaves().empty();
  };
  for (const auto& input : inputs) {
    if (!isCoded(*input)) continue;
    for (const size_t leaf : input->codedLeaves())
      layouts.codedInputs.push_back(fmt::format("{}:{}:{}", input->declared.name, leaf, nameOf(kCodeType)));
  }
  WholeInputs whole{layouts.codedInputs.empty() ? program : compiled->variant(layouts)};

  const std::vector<rt::Input>& ports = whole.program->plan().inputs;
  for (const auto& input : inputs) {
    if (!isCoded(*input)) {
      whole.values[input->declared.name] = input->uploadWhole(device);
      continue;
    }
    // An input's dictionaries follow it in the plan.
    auto port = std::ranges::find(ports, input->declared.name, &rt::Input::name);
    for (const rt::HostValue& value : input->readCoded()) {
      whole.values[port->name] = upload(device, port->type, value);
      ++port;
    }
  }
  return whole;
}

}  // namespace pipec::driver
