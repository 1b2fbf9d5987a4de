#include "tools/pipec/stream/PartRunner.h"

#include <algorithm>

namespace pipec::stream {

PartRunner::PartRunner(const HostProgram& part, rt::Device& device, const NamedValues& shared, rt::Stats& totals,
                       rt::Interpreter::Printer printer)
    : plan_(part.plan),
      shared_(shared),
      totals_(totals),
      interpreter_(plan_, device, *part.kernels, std::move(printer)) {}

const rt::Input* PartRunner::findInput(const std::string& name) const {
  const auto found = std::ranges::find(plan_.inputs, name, &rt::Input::name);
  return found == plan_.inputs.end() ? nullptr : &*found;
}

NamedValues PartRunner::run(const NamedValues& own) {
  std::vector<std::optional<rt::DeviceValue>> inputs;
  for (const rt::Input& input : plan_.inputs) {
    const NamedValues& values = own.contains(input.name) ? own : shared_;
    const auto found = values.find(input.name);
    inputs.push_back(found == values.end() ? std::nullopt : std::optional(found->second));
  }
  interpreter_.start(inputs);
  rt::RunResult result = interpreter_.finish();
  totals_.launches += result.stats.launches;
  totals_.hostSyncs += result.stats.hostSyncs;
  totals_.tempBytes = std::max(totals_.tempBytes, result.stats.tempBytes);
  NamedValues outputs;
  for (size_t i = 0; i < plan_.outputs.size(); ++i) {
    if (!plan_.outputs[i].name.empty()) outputs[plan_.outputs[i].name] = std::move(result.outputs[i]);
  }
  return outputs;
}

}  // namespace pipec::stream
