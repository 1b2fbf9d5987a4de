#include "compiler/driver/run/States.h"

namespace pipec::driver {

void States::add(rt::DeviceValue state) {
  stretches_.push_back({std::move(state), 1});
  while (stretches_.size() > 1 &&
         (stretches_.end()[-2].chunks <= stretches_.back().chunks || bytes() > waitingBytes_)) {
    combineLastTwo();
  }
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

size_t States::bytes() const {
  size_t bytes = 0;
  for (const Stretch& stretch : stretches_) {
    for (const auto& leaf : stretch.state) {
      if (const auto* column = std::get_if<rt::DeviceColumn>(&leaf)) bytes += column->count * column->stride;
    }
  }
  return bytes;
}

}  // namespace pipec::driver
