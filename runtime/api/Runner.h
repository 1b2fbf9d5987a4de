// Runs a program on a caller's bindings: brings the inputs to the layout of the plan, and the outputs to the caller's.
#pragma once

#include <memory>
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
};

class Runner {
 public:
  Runner(const Program& program, const Bindings& bindings, std::shared_ptr<Lane> lane);

  /// Asks for all the work of a run. The bindings must be resolved. Even if it throws, it has given back all that it
  /// took from `source`.
  void start(const TempSource& source, bool recorded);
  /// Makes the outcomes of an output that the machine has just delivered, leaving its columns where they are.
  void inspect(uint32_t output);

  Outcome& outcome(int32_t leaf) { return outcomes_[leaf]; }
  Machine& machine() { return machine_; }
  const std::shared_ptr<Lane>& lane() const { return lane_; }
  size_t blockBytesNeeded() const { return placement_.blockBytesNeeded(); }

 private:
  void bindInput(uint32_t input);
  void bindItems(Buffer buffer, const Binding& binding);
  void bindOffsets(Buffer buffer, int32_t leaf);

  void settleOutputs();
  void copyOut(int32_t leaf);
  void keep(int32_t leaf);
  /// An output's column, cut to its length if the host knows that.
  Column itemsOf(int32_t leaf);

  const Program& program_;
  const Interface& interface_;
  const Bindings& bindings_;
  std::shared_ptr<Lane> lane_;
  Placement placement_;
  Machine machine_;
  Workspace& workspace_;
  std::vector<Outcome> outcomes_;
  std::vector<WordCopy> words_;
};

}  // namespace pipec::rt
