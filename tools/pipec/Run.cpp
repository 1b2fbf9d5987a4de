#include "tools/pipec/Run.h"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/Interpreter.h"
#include "tools/pipec/Program.h"
#include "tools/pipec/Stopwatch.h"
#include "tools/pipec/data/Formats.h"
#include "tools/pipec/data/Printer.h"
#include "tools/pipec/data/Refusal.h"

namespace pipec::cli {
namespace {

using data::refuse;
using data::withContext;

/// `role` is `input` or `output`.
template <typename Declaration>
size_t findDeclared(const std::vector<Declaration>& declared, const std::string& name, std::string_view role) {
  auto found = std::ranges::find(declared, name, &Declaration::name);
  if (found != declared.end()) return found - declared.begin();
  std::vector<std::string> names;
  for (const Declaration& other : declared) {
    if (!other.name.empty()) names.push_back('`' + other.name + '`');
  }
  if (names.empty()) refuse("the script has no {} `{}`, nor any other", role, name);
  refuse("the script has no {} `{}`, only {}", role, name, fmt::join(names, ", "));
}

/// The argument for each of the plan's inputs, or null where its default serves.
std::vector<const Binding*> matchInputs(const rt::Plan& plan, const std::vector<Binding>& bindings) {
  std::vector<const Binding*> matched(plan.inputs.size());
  for (const Binding& binding : bindings) {
    const Binding*& match = matched[findDeclared(plan.inputs, binding.name, "input")];
    if (match) refuse("input `{}` is given twice", binding.name);
    match = &binding;
  }
  for (size_t i = 0; i < matched.size(); ++i) {
    const rt::Input& input = plan.inputs[i];
    if (!matched[i] && !input.supplied) {
      refuse("input `{0}` is missing: give a `{1}` as {0}=VALUE", input.name, toString(input.type));
    }
  }
  return matched;
}

/// The outputs that go to one path.
struct OutputFile {
  std::string path;
  std::vector<data::NamedValue> outputs;

  std::string describe() const {
    std::vector<std::string_view> names;
    for (const data::NamedValue& output : outputs) names.push_back(output.name);
    return fmt::format("output{} `{}`", names.size() == 1 ? "" : "s", fmt::join(names, "`, `"));
  }
};

/// With no values yet.
std::vector<OutputFile> planOutputFiles(const rt::Plan& plan, const std::vector<Binding>& bindings) {
  std::vector<OutputFile> files;
  for (const Binding& binding : bindings) {
    const rt::Output& output = plan.outputs[findDeclared(plan.outputs, binding.name, "output")];
    auto file = std::ranges::find(files, binding.value, &OutputFile::path);
    if (file == files.end()) file = files.insert(file, {binding.value});
    file->outputs.push_back({output.name, output.type});
  }
  for (const OutputFile& file : files) {
    withContext(file.describe(), [&] { checkWritable(file.path, file.outputs); });
  }
  return files;
}

void addOutputFile(data::FileBatch& batch, OutputFile file, const rt::Plan& plan,
                   const std::vector<rt::HostValue>& values) {
  for (data::NamedValue& output : file.outputs) {
    output.value = values[findDeclared(plan.outputs, output.name, "output")];
  }
  withContext(file.describe(), [&] { writeValues(batch, file.path, file.outputs); });
}

/// A value that the script prints while it runs.
void printUnnamed(std::FILE* file, const rt::Type& type, const rt::HostValue& value) {
  if (type.kind == rt::Type::Kind::Text) {
    fmt::print(file, "{}", data::textOf(value));
  } else {
    print(file, type, value, data::Notation::Script);
  }
  std::fputc('\n', file);
  std::fflush(file);
}

void printForPeople(const rt::Plan& plan, const std::vector<rt::HostValue>& values) {
  for (size_t i = 0; i < values.size(); ++i) {
    if (plan.outputs[i].name.empty()) continue;
    fmt::print("{} = ", plan.outputs[i].name);
    print(stdout, plan.outputs[i].type, values[i], data::Notation::Script);
    fmt::print("\n");
  }
}

void printJson(const rt::Plan& plan, const std::vector<rt::HostValue>& values) {
  std::string_view separator;
  fmt::print("{{");
  for (size_t i = 0; i < values.size(); ++i) {
    if (plan.outputs[i].name.empty()) continue;
    fmt::print("{}{}: ", std::exchange(separator, ", "), data::quote(plan.outputs[i].name));
    print(stdout, plan.outputs[i].type, values[i], data::Notation::Json);
  }
  fmt::print("}}\n");
}

std::vector<rt::HostValue> downloadOutputs(const Program& program, const rt::RunResult& result) {
  std::vector<rt::HostValue> values(result.outputs.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const rt::Output& output = program.plan.outputs[i];
    if (!output.name.empty()) values[i] = download(*program.device, output.type, result.outputs[i]);
  }
  return values;
}

std::string formatStats(std::string_view device, const rt::Stats& stats, double compileMs, double runMs) {
  return fmt::format(R"({{"device": "{}", "launches": {}, "host_syncs": {}, "temp_bytes": {}, )"
                     R"("compile_ms": {:.3f}, "run_ms": {:.3f}}})"
                     "\n",
                     device, stats.launches, stats.hostSyncs, stats.tempBytes, compileMs, runMs);
}

}  // namespace

data::ReadAhead startReading(const std::vector<Binding>& bindings) {
  std::vector<std::string> paths;
  for (const Binding& binding : bindings) paths.push_back(binding.value);
  return data::ReadAhead(paths);
}

std::vector<std::optional<rt::DeviceValue>> loadInputs(const Program& program, const std::vector<Binding>& bindings,
                                                       const data::ReadAhead& files) {
  const auto open = [&](const std::string& path) { return files.open(path); };
  std::vector<std::optional<rt::DeviceValue>> values;
  for (const Binding* binding : matchInputs(program.plan, bindings)) {
    const rt::Input& input = program.plan.inputs[values.size()];
    const auto load = [&] {
      const rt::HostValue value = data::readValue(input.type, binding->value, input.name, open);
      rt::DeviceValue uploaded;
      files.whileReading(binding->value, [&] { uploaded = upload(*program.device, input.type, value); });
      return uploaded;
    };
    values.push_back(binding ? std::optional(withContext("input `" + input.name + '`', load)) : std::nullopt);
  }
  return values;
}

void run(const Options& options) {
  const data::ReadAhead inputFiles = startReading(options.inputs);
  Stopwatch compiling;
  Program program = loadProgram(options);
  double compileMs = compiling.milliseconds();

  std::vector<OutputFile> outputFiles = planOutputFiles(program.plan, options.outputs);
  std::vector<std::optional<rt::DeviceValue>> inputs = loadInputs(program, options.inputs, inputFiles);
  auto printer = [&](const rt::Type& type, const rt::DeviceValue& value) {
    printUnnamed(options.json ? stderr : stdout, type, download(*program.device, type, value));
  };
  rt::Interpreter interpreter(program.plan, *program.device, *program.kernels, printer);

  Stopwatch running;
  interpreter.start(inputs);
  rt::RunResult result = interpreter.finish();
  double runMs = running.milliseconds();

  std::vector<rt::HostValue> values = downloadOutputs(program, result);
  data::FileBatch files;
  for (const OutputFile& file : outputFiles) addOutputFile(files, file, program.plan, values);
  if (!options.statsPath.empty()) {
    files.add(options.statsPath, formatStats(program.device->kind(), result.stats, compileMs, runMs));
  }
  files.commit();
  if (options.json) return printJson(program.plan, values);
  printForPeople(program.plan, values);
}

}  // namespace pipec::cli
