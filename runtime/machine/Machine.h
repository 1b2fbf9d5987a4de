// Executes a plan's instructions on any device. Once warm it allocates nothing, on the host or on the device.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "runtime/machine/Debugging.h"
#include "runtime/machine/Device.h"
#include "runtime/machine/Resident.h"
#include "runtime/machine/Stopper.h"
#include "runtime/machine/Workspace.h"
#include "runtime/plan/Plan.h"

namespace pipec::rt {

struct Stats {
  int64_t launches = 0;   ///< Of the plan's kernels.
  int64_t hostSyncs = 0;  ///< Waits for kernels, the one at the end included.
  size_t tempBytes = 0;   ///< The peak, not counting inputs or the columns of named outputs.
};

/// A run is `begin`, giving the inputs their registers and buffers, `run`, and `end` once its outputs have other
/// owners. A failure in a kernel is kept, even through later runs, until `synchronize` reports it.
class Machine {
 public:
  /// The arguments must outlive it.
  Machine(const Plan& plan, Device& device, Kernels& kernels, Placer* placer = nullptr);

  /// The device only records the work of a `recorded` run, to do it later any number of times, or never.
  void begin(bool recorded = false);
  void set(Register name, Word word) {
    registers_[name.id] = static_cast<int64_t>(word);
    if (!distant_.empty()) distant_.erase(name);
  }
  /// Asks the device for all the work, waiting only where the plan reads or prints.
  void run();
  void end();

  /// Says that work which the plan did not just ask for may change the frame.
  void noteWork() { frameIsStale_ = true; }
  /// The same, for work that may fail.
  void noteCheck() { frameIsStale_ = frameMatters_ = true; }
  /// Brings the host's copy of the frame up to date, and throws if a kernel has failed.
  void synchronize();
  /// The same at the end of a run, when it saves time to copy the frame only if that can hold a failure or an output.
  void finish();

  /// For each leaf a number, a slot, or one of the workspace's output buffers.
  std::span<const Place> delivered(uint32_t output) const;
  /// A delivered number, or a slot as of the last wait.
  Word wordAt(const Place& place) const;
  Address addressOf(Slot slot) const { return workspace_.frame() + slot.id * sizeof(Word); }

  Workspace& workspace() { return workspace_; }
  const Stats& stats() const { return stats_; }

  /// Is told of each output with no name, while it is `delivered`.
  std::function<void(uint32_t output)> printer;
  /// Makes `run` throw `Interrupted`: in the middle of a kernel on the host, and between kernels on a GPU.
  Stopper* stopper = nullptr;
  /// Lets `run` wait for counts, so that large temporaries need not be sized by bounds.
  bool isPatient = false;
  /// Lets such a run hand its loops to their resident kernels.
  bool usesResidents = true;

 private:
  struct Delivery {
    uint32_t firstLeaf;
    uint32_t leaves;
    bool done;
  };

  /// What is left of a body. They are kept in a list, since a plan may nest more deeply than the caller's stack allows.
  struct Cursor {
    std::span<const Instruction> rest;
    const Loop* loop = nullptr;
  };

  void run(Body body);
  /// Before a further round of the innermost loop.
  void offerToResident();
  void launch(const Resident& resident, const Resident::Stay& stay);
  void rehearse(Body rehearsal);
  void launch(uint32_t kernel, Grid grid);
  void endIfInterrupted();
  void launchAlone(uint32_t kernel, Grid grid);

  void execute(const Compute& op);
  void execute(const Allocate& op);
  void execute(const Free& op) { workspace_.free(op.buffer); }
  void execute(const Share& op) { workspace_.share(op.result, op.source); }
  void execute(const Detach& op) { op.onlyToRead ? workspace_.pack(op.buffer) : workspace_.detach(op.buffer); }
  void execute(const Capacity& op) { set(op.result, workspace_.column(op.buffer).count); }
  void execute(const Residency& op) { set(op.result, kernels_.residency(op.kernel)); }
  void execute(const Launch& op);
  void execute(const Read& op);
  void execute(const Patience& op) { set(op.result, isPatient && !recorded_ ? 1 : 0); }
  void execute(const Require& op);
  void execute(const If& op) { cursors_.push_back({plan_[valueOf(op.condition) != 0 ? op.then : op.otherwise]}); }
  void execute(const Loop& op);
  void execute(const Deliver& op);
  void execute(const Destination& op) {
    set(op.result, placer_ ? placer_->claimDestination(deliveries_[op.output].firstLeaf + op.leaf) : 0);
  }

  /// Nothing unless it is a register that only the device has.
  std::optional<Address> distantAddressOf(const Operand& operand) const;
  int64_t valueOf(const Operand& operand) const;
  Word wordOf(const Argument& argument) const;
  void clearSlots(uint32_t first, uint32_t end);

  const Plan& plan_;
  Device& device_;
  Kernels& kernels_;
  Placer* placer_;
  Workspace workspace_;
  std::optional<LaunchLog> log_;  ///< Under `--debug`.

  bool recorded_ = false;
  bool frameIsStale_ = false;
  bool frameMatters_ = false;  ///< Stays set, since a recorded run may be repeated at any time.
  bool frameIsSpoilt_ = false;
  bool frameStaysSpoilt_ = false;
  bool isRehearsing_ = false;
  std::vector<Cursor> cursors_;
  std::vector<Resident> residents_;
  Resident* resident_ = nullptr;  ///< Of the loop that the run is in.
  size_t outerCursors_ = 0;       ///< How many there are outside that loop.
  std::vector<int64_t> registers_;
  Resident::Distant distant_;
  Obstacle obstacle_ = nullptr;  ///< Of the latest loop that a recorded run could not leave to its resident kernel.
  std::vector<Word> frame_;
  std::vector<Word> arguments_;
  std::vector<Delivery> deliveries_;
  std::vector<Leaf> leaves_;  ///< Of all the outputs.
  std::vector<Place> places_;
  Stats stats_;
};

}  // namespace pipec::rt
