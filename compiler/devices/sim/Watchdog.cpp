#include "compiler/devices/sim/Watchdog.h"

#include <algorithm>
#include <stdexcept>

namespace pipec::host::sim {
namespace {

constexpr uint64_t kPatience = 64;

}  // namespace

void Watchdog::watch(size_t workers) {
  std::lock_guard lock(mutex_);
  stalledReports_.clear();
  for (size_t worker = 0; worker < workers; ++worker) stalledReports_[worker] = 0;
}

void Watchdog::forget(size_t worker) {
  std::lock_guard lock(mutex_);
  stalledReports_.erase(worker);
  noteProgress();
}

void Watchdog::report(size_t worker, bool stalled) {
  std::lock_guard lock(mutex_);
  if (!stalled) return noteProgress();
  ++stalledReports_.at(worker);
  if (std::ranges::all_of(stalledReports_, [](const auto& entry) { return entry.second >= kPatience; })) {
    throw std::logic_error("deadlock: every resident thread is waiting for another");
  }
}

void Watchdog::noteProgress() {
  for (auto& [worker, reports] : stalledReports_) reports = 0;
}

}  // namespace pipec::host::sim
