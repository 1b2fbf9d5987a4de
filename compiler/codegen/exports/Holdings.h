// The buffers of an exported function. Each thread has a run of every buffer's items in its registers. A buffer is also
// *published* in memory once some code reads it at other positions than the thread's own.
#pragma once

#include <map>
#include <set>
#include <stdexcept>

#include "compiler/codegen/Evaluator.h"
#include "compiler/codegen/gpu/GpuEmitter.h"

namespace pipec::codegen {

/// Its text completes "because".
struct NotExportable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Holdings {
 public:
  /// For one thread, a warp, or the whole block.
  Holdings(GpuEmitter& k, const Evaluator& scope, int64_t threads) : k_(k), scope_(scope), threads_(threads) {}

  int64_t threads() const { return threads_; }
  /// The thread's number among them, as an `i64`.
  Value member() const { return threads_ == 1 ? k_.i64(0) : k_.thread().to(Scalar::I64); }
  /// Orders their accesses to memory.
  void meet() const;

  /// The most that a length can be. Throws `NotExportable` if that is more than the threads can hold.
  int64_t mostOf(ir::Value length) const;
  int64_t capacityOf(ir::Value buffer) const;
  void setCapacity(ir::Value buffer, int64_t items) { capacities_[buffer] = items; }
  /// How many of so many items each thread has.
  int64_t runOf(int64_t items) const { return std::max<int64_t>((items + threads_ - 1) / threads_, 1); }

  void hold(ir::Value buffer, Values run) { runs_[buffer] = std::move(run); }
  /// Whether `runFrom` needs no memory.
  bool holdsRunsOf(ir::Value buffer, int64_t length) const;
  /// The thread's items, if each had so many.
  Values runFrom(ir::Value buffer, int64_t length);

  /// Makes it a column of the scope, if it is one of these buffers.
  void publish(ir::Value buffer);
  /// Gives it a column to be written, which starts as a copy of `into` if there is one.
  Column allocate(ir::Value buffer, ir::Value into);
  /// Takes its items from that column, once the threads have met.
  void collect(ir::Value buffer);

  /// Runs `emit`, whose code may not run, and then forgets what that has published.
  void conditionally(const std::function<void()>& emit);

 private:
  void write(const Column& column, const Values& run) const;
  Values read(ir::Value buffer, int64_t length) const;

  GpuEmitter& k_;
  const Evaluator& scope_;
  int64_t threads_;
  std::map<ir::Value, int64_t> capacities_;  ///< Of those that no statement makes.
  std::map<ir::Value, Values> runs_;
  std::set<ir::Value> published_;
};

}  // namespace pipec::codegen
