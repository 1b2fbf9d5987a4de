#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

namespace pipec::data {

/// A bar on standard error, if that is a terminal and the work is slow enough to notice. It is erased at the end.
/// Work that is part of other work with a bar, on any thread, shows none of its own.
class Progress {
 public:
  static constexpr char kEraseLine[] = "\r\x1b[K";

  /// Work with no known total is counted in bytes. `activity` must outlive the bar.
  Progress(std::string_view activity, std::optional<uint64_t> total);
  Progress(const Progress&) = delete;
  ~Progress();

  /// Cheap enough to call for every item.
  void reach(uint64_t done) {
    if (done >= nextLook_) update(done);
  }

 private:
  using Clock = std::chrono::steady_clock;

  void update(uint64_t done);

  std::string_view activity_;
  std::optional<uint64_t> total_;
  uint64_t nextLook_;
  Clock::time_point nextDrawing_;
  bool drawn_ = false;
};

}  // namespace pipec::data
