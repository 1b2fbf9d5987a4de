// The runtime's own few kernels, which carry data between the caller's layout and a plan's.
#pragma once

#include "runtime/cuda/GpuCode.h"
#include "runtime/machine/Transfers.h"

namespace pipec::rt::cuda {

class Movers {
 public:
  explicit Movers(const GpuContext& context);

  void copy(const ColumnCopy& copy, Stream stream) const;
  void put(std::span<const WordCopy> words, Stream stream) const;
  void check(const OffsetsCheck& check, Stream stream) const;

 private:
  void launchOver(uint32_t kernel, int64_t items, std::span<const Word> arguments, Stream stream) const;

  GpuCode code_;
};

}  // namespace pipec::rt::cuda
