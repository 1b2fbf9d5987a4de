// The thread of a resident kernel that follows the plan, as the host's `rt::Machine` would.
#pragma once

#include <optional>

#include "compiler/codegen/Tuning.h"
#include "compiler/codegen/resident/Coroutine.h"
#include "compiler/codegen/resident/Job.h"
#include "compiler/codegen/resident/State.h"

namespace pipec::codegen {

class Follower {
 public:
  /// A job's blocks can have `sharedBytes`, and the kernel's own number of threads.
  Follower(GpuEmitter& k, const rt::Plan& plan, const rt::Loop& loop, const Reach& reach, const Job& job,
           int64_t sharedBytes);

  /// Every thread of its block must call these two.
  void begin() const;
  void end() const;

  /// Goes on until it has the next job, which may be to end. So many blocks are there to run it.
  void findJob(Value workers);

 private:
  /// Its own words in shared memory.
  enum : uint8_t { kEntry, kLaunches, kDeadline, kWords };

  void follow(rt::Body body);
  void repeat(const rt::Loop& loop);
  void run(const rt::Compute& op) const;
  void run(const rt::Allocate& op) const;
  void run(const rt::Free& op) const { state_.free(op.buffer); }
  void run(const rt::Share& op) const;
  void run(const rt::Detach& op) const;
  void run(const rt::Capacity& op) const { state_.set(op.result, state_.get(op.buffer, rt::ResidentWords::kCount)); }
  void run(const rt::Launch& op) const;
  void run(const rt::Read& op) const;
  void run(const rt::Require& op) const;
  void run(const rt::If& op);
  void run(const rt::Loop& op) { repeat(op); }
  /// The host has answered the first two already, and an arm with the others is never followed.
  void run(const rt::Residency& /*op*/) const {}
  void run(const rt::Patience& /*op*/) const {}
  void run(const rt::Deliver& /*op*/) const {}
  void run(const rt::Destination& /*op*/) const {}

  /// Leaves the current instruction, and all that follows, to the host.
  void stopIf(Value condition) const;
  /// The same, unless the kernel is alone.
  void preferHostIf(Value condition) const { stopIf(condition & !isAlone(k_)); }
  /// Starts the current launch again after a job that does nothing, by when more blocks may have reported.
  void retry() const;
  int64_t retryEntry() const { return std::ssize(points_) + 1 + point_; }
  /// Unless the run has failed already.
  void fail(Word failure, const Values& values) const;
  /// Gives its address.
  Value allocate(Value bytes) const;
  /// For a job that only fills memory.
  Value blocksFor(Value bytes) const;
  /// Has the job done before the current instruction goes on.
  void await(int64_t kernel, Value blocks, Value threads, const Values& arguments) const;

  GpuEmitter& k_;
  const rt::Plan& plan_;
  const rt::Loop& loop_;
  const Reach& reach_;
  const Job& job_;
  int64_t sharedBytes_;
  State state_;
  Pointer own_;
  std::map<std::pair<uint32_t, size_t>, int64_t> points_;  ///< By body and index.
  int64_t point_ = 0;
  Value workers_;
  std::optional<Coroutine> coroutine_;
};

}  // namespace pipec::codegen
