// The simulator's source of disorder.
#pragma once

#include <cstdint>

namespace pipec::host::sim {

/// SplitMix64. Unlike the standard library's distributions, it gives the same choices with every C++ compiler.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
  }

  uint32_t below(uint32_t bound) { return static_cast<uint32_t>((next() >> 32) * bound >> 32); }
  bool oneIn(uint32_t odds) { return below(odds) == 0; }

 private:
  uint64_t state_;
};

}  // namespace pipec::host::sim
