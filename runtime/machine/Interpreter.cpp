#include "runtime/machine/Interpreter.h"

#include <algorithm>
#include <utility>

#include "runtime/values/Error.h"

namespace pipec::rt {
namespace {

void checkInput(const Input& input, const std::optional<DeviceValue>& value) {
  if (!value && !input.supplied) throw Error(Error::Kind::Call, "input `" + input.name + "` is missing");
  auto fits = [](const auto& place, const auto& leaf) {
    return std::holds_alternative<Buffer>(place) == std::holds_alternative<DeviceColumn>(leaf);
  };
  if (value && !std::ranges::equal(input.leaves, *value, fits)) {
    throw Error(Error::Kind::Call, "input `" + input.name + "` does not fit its type, `" + toString(input.type) + '`');
  }
}

}  // namespace

Interpreter::Interpreter(const Plan& plan, Device& device, Kernels& kernels, Printer printer, Stopper* stopper)
    : plan_(plan), machine_(plan, device, kernels) {
  for (const Input& input : plan.inputs) inputLeaves_.push_back(leavesOf(input.type));
  machine_.stopper = stopper;
  if (!printer) return;
  machine_.printer = [this, print = std::move(printer)](uint32_t output) {
    print(plan_.outputs[output].type, collect(output));
  };
}

void Interpreter::start(std::span<const std::optional<DeviceValue>> inputs) {
  running_ = false;
  if (inputs.size() != plan_.inputs.size()) throw Error(Error::Kind::Call, "the number of inputs is wrong");
  for (size_t i = 0; i < inputs.size(); ++i) checkInput(plan_.inputs[i], inputs[i]);
  machine_.begin();
  for (size_t i = 0; i < inputs.size(); ++i) bind(plan_.inputs[i], inputLeaves_[i], inputs[i]);
  machine_.run();
  running_ = true;
}

RunResult Interpreter::finish() {
  if (!std::exchange(running_, false)) throw Error(Error::Kind::Call, "there is no run to finish");
  machine_.synchronize();
  std::vector<DeviceValue> outputs(plan_.outputs.size());
  for (uint32_t i = 0; i < outputs.size(); ++i) {
    if (!plan_.outputs[i].name.empty()) outputs[i] = collect(i);
  }
  machine_.end();
  return {std::move(outputs), machine_.stats()};
}

void Interpreter::bind(const Input& input, std::span<const Leaf> leaves, const std::optional<DeviceValue>& value) {
  if (input.supplied) machine_.set(*input.supplied, value.has_value());
  for (size_t i = 0; i < leaves.size(); ++i) {
    if (const auto* buffer = std::get_if<Buffer>(&input.leaves[i])) {
      DeviceColumn column = value ? std::get<DeviceColumn>((*value)[i]) : DeviceColumn{};
      machine_.workspace().borrow(*buffer, std::move(column), bytesOf(leaves[i].scalar));
    } else if (value) {
      machine_.set(std::get<Register>(input.leaves[i]), std::get<Word>((*value)[i]));
    }
  }
}

DeviceValue Interpreter::collect(uint32_t output) {
  DeviceValue value;
  for (const Place& place : machine_.delivered(output)) {
    if (const auto* buffer = std::get_if<Buffer>(&place)) {
      value.emplace_back(machine_.workspace().column(*buffer));
    } else {
      value.emplace_back(machine_.wordAt(place));
    }
  }
  return value;
}

}  // namespace pipec::rt
