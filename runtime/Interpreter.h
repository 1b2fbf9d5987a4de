// Runs a plan on any device.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "runtime/Device.h"
#include "runtime/Plan.h"
#include "runtime/Value.h"
#include "runtime/Workspace.h"

namespace pipec::rt {

struct Stats {
  int64_t launches = 0;   ///< Of the plan's kernels.
  int64_t hostSyncs = 0;  ///< Waits for kernels, the one at the end included.
  size_t tempBytes = 0;   ///< The peak, not counting inputs or the columns of named outputs.
};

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

  Interpreter(const Plan& plan, Device& device, Kernels& kernels, Printer printer = {});

  /// Asks the device for all the run's work, waiting only where the plan reads or prints. `inputs` are as in the plan;
  /// one with a default may be left empty.
  void start(std::span<const std::optional<DeviceValue>> inputs);
  /// Waits for the run that was started.
  RunResult finish();

 private:
  void bind(const Input& input, std::span<const Leaf> leaves, const std::optional<DeviceValue>& value);

  void execute(const Compute& op);
  void execute(const Allocate& op) { workspace_.allocate(op.result, valueOf(op.count), op.itemBytes, op.zeroed); }
  void execute(const Free& op) { workspace_.free(op.buffer); }
  void execute(const Share& op) { workspace_.share(op.result, op.source); }
  void execute(const Detach& op) { workspace_.detach(op.buffer); }
  void execute(const Capacity& op) { registers_[op.result.id] = workspace_.column(op.buffer).count; }
  void execute(const Residency& op) { registers_[op.result.id] = kernels_.residency(op.kernel); }
  void execute(const Launch& op);
  void execute(const Read& op);
  void execute(const Require& op);
  void execute(const Label&) {}
  void execute(const Jump& op);
  void execute(const Deliver& op);

  int64_t valueOf(const Operand& operand) const;
  Word wordOf(const Argument& argument) const;
  /// With zero for each slot, which `readSlots` fills in after a wait.
  DeviceValue collect(const Deliver& op) const;
  void readSlots(const Deliver& op, DeviceValue& value) const;
  /// Brings `frame_` up to date, and throws if a kernel has failed.
  void synchronize();

  const Plan& plan_;
  Device& device_;
  Kernels& kernels_;
  Printer printer_;
  Workspace workspace_;
  std::unordered_map<uint32_t, size_t> labels_;
  std::vector<std::vector<Leaf>> inputLeaves_;

  bool running_ = false;
  size_t next_ = 0;
  std::vector<int64_t> registers_;
  std::vector<Word> frame_;
  bool frameIsStale_ = false;
  std::vector<Word> arguments_;
  std::vector<const Deliver*> deliveries_;
  RunResult result_;
};

}  // namespace pipec::rt
