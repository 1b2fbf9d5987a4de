#include "compiler/driver/run/States.h"

namespace pipec::driver {
namespace {

size_t bytesOf(const rt::DeviceValue& state) {
  size_t bytes = 0;
  for (const auto& leaf : state) {
    if (const auto* column = std::get_if<rt::DeviceColumn>(&leaf)) bytes += column->count * column->stride;
  }
  return bytes;
}

}  // namespace

void States::add(rt::DeviceValue state) {
  if (combine_.findInput("$brief")) {
    brief_ = brief_ ? combine_.run({{"$left", *brief_}, {"$right", state}, {"$brief", {Word{1}}}}).at("$state") : state;
  }
  stretches_.push_back({std::move(state), 1});
  while (stretches_.size() > 1 && areLastTwoDue()) combineLastTwo();
}

std::optional<rt::DeviceValue> States::total() {
  while (stretches_.size() > 1) combineLastTwo();
  return stretches_.empty() ? std::nullopt : std::optional(stretches_[0].state);
}

void States::combineLastTwo() {
  const Stretch right = std::move(stretches_.back());
  stretches_.pop_back();
  Stretch& left = stretches_.back();
  left.state = combine_.run({{"$left", left.state}, {"$right", right.state}}).at("$state");
  left.chunks += right.chunks;
}

bool States::areLastTwoDue() const {
  const Stretch& left = stretches_.end()[-2];
  const Stretch& right = stretches_.back();
  size_t waiting = 0;
  for (const Stretch& stretch : stretches_) waiting += bytesOf(stretch.state);
  return left.chunks <= right.chunks || (waiting > waitingBytes_ && bytesOf(left.state) < 2 * bytesOf(right.state));
}

}  // namespace pipec::driver
