// Runs a plan on whole values that are already on its device.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "runtime/machine/Machine.h"
#include "runtime/values/Value.h"

namespace pipec::rt {

struct RunResult {
  /// As in the plan, with no leaves for an output that has no name. They must not outlive the device.
  std::vector<DeviceValue> outputs;
  Stats stats;
};

/// Runs one plan any number of times, one run at a time. The plan, the device and the kernels must outlive it.
/// A run that fails throws `Error`, and leaves the interpreter ready for another.
class Interpreter {
 public:
  /// Receives each output that has no name, as it is delivered.
  using Printer = std::function<void(const Type& type, const DeviceValue& value)>;

  Interpreter(const Plan& plan, Device& device, Kernels& kernels, Printer printer = {}, Stopper* stopper = nullptr);

  /// Asks the device for all the run's work, waiting only where the plan reads or prints. `inputs` are as in the plan;
  /// one with a default may be left empty.
  void start(std::span<const std::optional<DeviceValue>> inputs);
  /// Waits for the run that was started.
  RunResult finish();

 private:
  void bind(const Input& input, std::span<const Leaf> leaves, const std::optional<DeviceValue>& value);
  DeviceValue collect(uint32_t output);

  const Plan& plan_;
  Machine machine_;
  std::vector<std::vector<Leaf>> inputLeaves_;
  bool running_ = false;
};

}  // namespace pipec::rt
