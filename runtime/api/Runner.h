// Runs a program on a caller's bindings: brings the inputs to the layout of the plan, and the outputs to the caller's.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/api/Placement.h"
#include "runtime/machine/Machine.h"

namespace pipec::rt {

/// Where a leaf of an output is.
struct Outcome {
  Place place;          ///< Of a scalar or length: a number or a slot.
  DeviceColumn column;  ///< Of a column, which has an owner unless it is in the caller's buffer.
  bool isCut = false;   ///< Whether the caller's buffer may have been too small.
  bool isTaken = false;
  std::optional<HostColumn> adopted;  ///< Dense, and in the place of `column` until that is needed.
};

class Runner {
 public:
  /// If it `sharesOutputs`, their columns may be those of inputs, or of each other.
  Runner(const Program& program, const Bindings& bindings, std::shared_ptr<Device> device,
         std::shared_ptr<Kernels> kernels, bool sharesOutputs = false);

  /// Drops the outcomes of the run before.
  void forget() { std::ranges::fill(outcomes_, Outcome{}); }
  /// Asks for all the work of a run. The bindings must be resolved. Even if it throws, it has given back all that it
  /// took from `source`.
  void start(const TempSource& source, bool recorded);
  /// Makes the outcomes of an output that the machine has just delivered, leaving its columns where they are.
  void inspect(uint32_t output);
  /// Makes the outcomes of an output from a value that was computed elsewhere. Its columns must be dense.
  void adopt(uint32_t output, const HostValue& value);
  /// An adopted column in the device's memory.
  DeviceColumn toDevice(const HostColumn& column);

  /// How many items all the arrays of an output's length, width or offsets have, if the host knows that with no wait.
  std::optional<int64_t> itemsUnder(int32_t leaf) const;

  Outcome& outcome(int32_t leaf) { return outcomes_[leaf]; }
  Machine& machine() { return machine_; }
  const std::shared_ptr<Device>& device() const { return device_; }
  Kernels& kernels() const { return *kernels_; }
  bool sharesOutputs() const { return sharesOutputs_; }
  size_t blockBytesNeeded() const { return placement_.blockBytesNeeded(); }

 private:
  void bindInput(uint32_t input);
  void bindItems(Buffer buffer, const Binding& binding);
  void bindPacked(Buffer buffer, const Binding& binding, std::span<const Axis> axes);
  void bindOffsets(Buffer buffer, int32_t leaf);

  /// Copies the outputs that are still an input's own column, if the run is about to overwrite some input.
  void partOutputsFromInputs();
  void settleOutputs();
  void copyOut(int32_t leaf);
  void keep(int32_t leaf);
  /// An output's column, cut to its length if the host knows that.
  Column itemsOf(int32_t leaf);

  const Program& program_;
  const Interface& interface_;
  const Bindings& bindings_;
  std::shared_ptr<Device> device_;
  std::shared_ptr<Kernels> kernels_;
  bool sharesOutputs_;
  Placement placement_;
  Machine machine_;
  Workspace& workspace_;
  std::vector<Outcome> outcomes_;
  std::vector<WordCopy> words_;
};

}  // namespace pipec::rt
