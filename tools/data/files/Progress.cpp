#include "tools/data/files/Progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <string>

namespace pipec::data {
namespace {

constexpr std::chrono::milliseconds kPatience(200);
constexpr std::chrono::milliseconds kFrame(50);
constexpr uint64_t kLooksAtTheClock = 1000;
constexpr uint64_t kBarWidth = 30;

std::atomic<int> bars = 0;

std::string describe(uint64_t done, std::optional<uint64_t> total) {
  if (!total) return fmt::format("{:.1f} MB", static_cast<double>(done) / 1e6);
  uint64_t percent = std::min<uint64_t>(100 * done / std::max<uint64_t>(*total, 1), 100);
  return fmt::format("[{:<{}}] {:3}%", std::string(percent * kBarWidth / 100, '#'), kBarWidth, percent);
}

}  // namespace

Progress::Progress(std::string_view activity, std::optional<uint64_t> total)
    : activity_(activity),
      total_(total),
      nextLook_(bars++ == 0 && isatty(STDERR_FILENO) ? 0 : UINT64_MAX),
      nextDrawing_(Clock::now() + kPatience) {}

Progress::~Progress() {
  --bars;
  if (drawn_) std::fputs(kEraseLine, stderr);
}

void Progress::update(uint64_t done) {
  nextLook_ = done + total_.value_or(0) / kLooksAtTheClock;
  Clock::time_point now = Clock::now();
  if (now < nextDrawing_) return;
  nextDrawing_ = now + kFrame;
  drawn_ = true;
  std::fputs(fmt::format("{}{} {}", kEraseLine, activity_, describe(done, total_)).c_str(), stderr);
}

}  // namespace pipec::data
