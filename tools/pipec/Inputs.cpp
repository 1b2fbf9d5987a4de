#include "tools/pipec/Inputs.h"

#include <algorithm>

#include "tools/data/Formats.h"
#include "tools/pipec/Declared.h"

namespace pipec::cli {
namespace {

using data::refuse;
using data::withContext;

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

}  // namespace

rt::DeviceValue Input::uploadWhole(rt::Device& device, const data::ReadAhead& files) const {
  const rt::HostValue value = reading([&] { return reader->whole(); });
  rt::DeviceValue uploaded;
  withContext("input `" + declared.name + '`',
              [&] { files.whileReading(argument, [&] { uploaded = upload(device, declared.type, value); }); });
  requireUnchanged({this, 1});
  copied = std::ranges::none_of(uploaded, [&](const auto& leaf) {
    const auto* column = std::get_if<rt::DeviceColumn>(&leaf);
    return column && column->owner == file.owner;
  });
  return uploaded;
}

void requireUnchanged(std::span<const Input> inputs) {
  for (const Input& input : inputs) {
    if (!input.copied) input.reading([] {});
  }
}

data::ReadAhead startReading(const Options& options) {
  std::vector<std::string> paths;
  for (const Binding& binding : options.inputs) {
    if (!options.memoryLimit) paths.push_back(binding.value);
  }
  return data::ReadAhead(paths);
}

std::vector<Input> openInputs(const rt::Plan& plan, const Options& options, const data::ReadAhead& files) {
  const size_t memoryBytes = options.memoryLimit.value_or(SIZE_MAX);
  const std::vector<const Binding*> bindings = matchInputs(plan, options.inputs);
  std::vector<Input> inputs;
  for (size_t i = 0; i < bindings.size(); ++i) {
    if (!bindings[i]) continue;
    const rt::Input& input = plan.inputs[i];
    const std::string& argument = bindings[i]->value;
    data::FileBytes file;
    const auto open = [&](const std::string& path) {
      return file = options.memoryLimit ? data::openFile(path, memoryBytes) : files.open(path);
    };
    auto reader = withContext("input `" + input.name + '`', [&] {
      return data::openValue(input.type, argument, input.name, options.formats, open, memoryBytes);
    });
    inputs.push_back({input, argument, std::move(reader), file.mapped ? file : data::FileBytes{}});
  }
  return inputs;
}

std::vector<std::optional<rt::DeviceValue>> uploadInputs(const Program& program, std::span<const Input> inputs,
                                                         const data::ReadAhead& files) {
  std::vector<std::optional<rt::DeviceValue>> values(program.plan.inputs.size());
  for (const Input& input : inputs) {
    values[&input.declared - program.plan.inputs.data()] = input.uploadWhole(*program.device, files);
  }
  return values;
}

std::vector<std::optional<rt::DeviceValue>> loadInputs(const Program& program, const Options& options) {
  const data::ReadAhead files = startReading(options);
  return uploadInputs(program, openInputs(program.plan, options, files), files);
}

}  // namespace pipec::cli
