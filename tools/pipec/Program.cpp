#include "tools/pipec/Program.h"

#include <algorithm>

#include "runtime/plan/PlanText.h"
#include "tools/data/Formats.h"
#include "tools/data/files/Refusal.h"

namespace pipec::cli {
namespace {

using driver::DeviceChoice;

Executable readCompiled(const Options& options) {
  Executable file{.code = std::string(data::readFile(options.script).bytes)};
  file.plan = data::withContext(options.script, [&] { return rt::extractPlan(file.code); });
  if (options.device == DeviceChoice::Cpu || options.device == DeviceChoice::Sim) {
    data::refuse("{} is compiled for a GPU; any other device needs the script", options.script);
  }
  if (!options.compile.params.empty()) data::refuse("{} is compiled already; -D needs the script", options.script);
  return file;
}

/// The files' names are enough to tell, so they can still be read while the script compiles.
driver::Options withLayouts(const Options& options) {
  driver::Options tailored = options;
  checker::Layouts& layouts = tailored.compile.layouts;
  layouts.evenOutputs = true;
  for (const Binding& input : options.inputs) {
    if (data::holdsEvenRows(input.value)) layouts.evenInputs.push_back(input.name);
  }
  std::ranges::sort(layouts.evenInputs);
  return tailored;
}

}  // namespace

Source readScript(const Options& options) {
  return options.command == Command::Eval ? Source{.path = "<eval>", .text = options.script}
                                          : readSource(options.script);
}

std::shared_ptr<const driver::Program> loadProgram(const Options& options) {
  const bool isCompiled = options.command == Command::Run && data::extensionOf(options.script) == ".ptx";
  auto program = isCompiled ? driver::load(readCompiled(options), options)
                            : driver::compile(readScript(options), withLayouts(options));
  if (options.device == DeviceChoice::Auto)
    fmt::print(stderr, "pipec: running on the {}\n", program->processor().describe());
  return program;
}

}  // namespace pipec::cli
