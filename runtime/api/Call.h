// A call of the C API: its settings, its latest run, and the ways to get at that run's outputs.
#pragma once

#include <exception>
#include <memory>
#include <optional>

#include "runtime/api/Runner.h"

/// Memory that has passed to the caller.
struct pipec_buffer {
  std::shared_ptr<pipec::rt::Lane> lane;
  pipec::rt::DeviceColumn column;  ///< After the lane, whose device must outlive it.
  void* stream;
  bool isFromPool;
};

namespace pipec::rt {

struct OutputTooSmall : Error {
  explicit OutputTooSmall(const std::string& message) : Error(Kind::Call, message) {}
};

class Call {
 public:
  Call(std::shared_ptr<const Program> program, void* stream);

  const Program& program() const { return *program_; }
  void* stream() const { return stream_; }

  Bindings& bindings();
  MemoryPool& pool() { return runner_.machine().workspace().pool(); }
  void setTemp(const TempSource& source);
  void setPrinter(std::function<void(int32_t output)> printer);
  void setStopper(Stopper* stopper) { runner_.machine().stopper = stopper; }

  size_t tempBytes();
  void start();
  void finish();

  int64_t count(int32_t leaf);
  void read(int32_t leaf, void* to, int64_t capacity);
  std::unique_ptr<pipec_buffer> take(int32_t leaf);
  const pipec_run_stats& stats();

 private:
  enum class State : uint8_t { NoRun, Starting, Started, Finished, Failed };

  /// The caller's own functions run in the middle of a run, and must not disturb it.
  void requireIdle() const;
  const pipec_leaf_info& requireOutput(int32_t leaf) const;
  void run();
  /// Keeps any failure, for `finish` to report.
  void wait();
  /// Waits unless the run is known to be done, or has stopped to print.
  void settle();
  /// Throws if a column is in a buffer that is too small. Only one whose count needs no wait is checked, unless `all`.
  void checkRoom(bool all);
  int64_t countWithin(int32_t leaf, int64_t room);
  const DeviceColumn& columnOf(int32_t leaf);

  std::shared_ptr<const Program> program_;
  void* stream_;
  Bindings bindings_;
  TempSource temp_;
  Runner runner_;
  State state_ = State::NoRun;
  bool recorded_ = false;
  std::exception_ptr failure_;
  std::optional<uint32_t> printing_;
  pipec_run_stats stats_{};
};

}  // namespace pipec::rt

struct pipec_call : pipec::rt::Call {
  using Call::Call;
};
