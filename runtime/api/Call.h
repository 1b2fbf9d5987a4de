// The one way in which a program runs: a call, with its settings, its latest run, and the ways to get at that run's
// outputs.
#pragma once

#include <exception>
#include <memory>
#include <optional>

#include "runtime/api/Runner.h"

/// Memory that has passed to the caller.
struct pipec_buffer {
  std::shared_ptr<pipec::rt::Device> device;
  pipec::rt::DeviceColumn column;  ///< After the device, whose device must outlive it.
  void* stream;
  bool isFromPool;
};

namespace pipec::rt {

class Call {
 public:
  /// For the C API, with a queue of its own.
  Call(const std::shared_ptr<const Program>& program, void* stream);
  /// For passing whole values from program to program on one device, with no copy: an output may share an input's
  /// column. Any `kernels` stand in for the program's.
  Call(std::shared_ptr<const Program> program, const std::shared_ptr<Device>& device,
       const std::shared_ptr<Kernels>& kernels = nullptr);

  const Program& program() const { return *program_; }
  const std::shared_ptr<const Program>& sharedProgram() const { return program_; }
  const std::shared_ptr<Device>& device() const { return device_; }
  Machine& machine() { return runner_.machine(); }
  void* stream() const { return stream_; }

  Bindings& bindings();
  MemoryPool& pool() { return runner_.machine().workspace().pool(); }
  void setTemp(const TempSource& source);
  void setPrinter(std::function<void(int32_t output)> printer);

  /// Takes over each run. It may call `whole`, which starts the usual one, or else must `adopt` every named output and
  /// give the statistics.
  using Director = std::function<std::optional<pipec_run_stats>(const std::function<void()>& whole)>;
  void setDirector(Director director);
  /// Prints the value if the output has no name.
  void adopt(uint32_t output, const HostValue& value);
  bool hasPrinted() const { return hasPrinted_; }
  /// For the director. They are resolved.
  const Bindings& inputs() const { return bindings_; }

  size_t tempBytes();
  void start();
  /// Says whether `finish` will follow `start` at once, so that `start` may as well wait.
  void allowWaits(bool allows = true) { allowsWaits_ = allows; }
  void finish();

  /// Whether the run has been waited for, and has not failed.
  bool isFinished() const { return state_ == State::Finished; }

  bool isRecorded() const { return recorded_; }
  /// Whether the caller's buffer has less room than the longest that the output could be.
  bool mayBeCut(int32_t leaf) { return runner_.outcome(leaf).isCut; }

  int64_t count(int32_t leaf);
  /// Of all the arrays that an output's length, width or offsets stand for.
  int64_t itemsUnder(int32_t leaf);
  /// An output's scalar, length or width, if the host knows it with no wait.
  std::optional<Word> knownWord(int32_t leaf);
  void read(int32_t leaf, void* to, int64_t capacity);
  std::unique_ptr<pipec_buffer> take(int32_t leaf);
  /// An output of a finished run, or the one that is being printed, whose columns last only until the printer returns.
  DeviceValue takeValue(uint32_t output);
  /// A column that is in the host's memory, whatever the device, because the run was in chunks.
  std::optional<HostColumn>& adopted(int32_t leaf) { return runner_.outcome(leaf).adopted; }
  const pipec_run_stats& stats();

 private:
  enum class State : uint8_t { NoRun, Starting, Started, Finished, Failed };

  Call(const std::shared_ptr<const Program>& program, const std::shared_ptr<Device>& device, void* stream);

  void print(uint32_t output);
  /// The caller's own functions run in the middle of a run, and must not disturb it.
  void requireIdle() const;
  const pipec_leaf_info& requireOutput(int32_t leaf) const;
  void resolve();
  void run();
  /// Keeps any failure, for `finish` to report.
  void wait();
  /// Waits unless the run is known to be done, or has stopped to print.
  void settle();
  /// Throws if a column is in a buffer that is too small. Only one whose count needs no wait is checked, unless `all`.
  void checkRoom(bool all);
  /// Gives the leaf's `items`, or throws if there is no room for them.
  int64_t within(int32_t leaf, int64_t items, int64_t room) const;
  const DeviceColumn& columnOf(int32_t leaf);

  std::shared_ptr<const Program> program_;
  void* stream_ = nullptr;
  std::shared_ptr<Device> device_;  ///< Outlives the bindings, which may own memory on it.
  Bindings bindings_;
  TempSource temp_;
  Runner runner_;
  State state_ = State::NoRun;
  bool recorded_ = false;
  bool allowsWaits_ = false;
  std::exception_ptr failure_;
  std::optional<uint32_t> printing_;
  bool hasPrinted_ = false;
  std::function<void(int32_t output)> printer_;
  Director director_;
  std::optional<pipec_run_stats> directorsStats_;
  pipec_run_stats stats_{};
};

}  // namespace pipec::rt

struct pipec_call : pipec::rt::Call {
  using Call::Call;
};
