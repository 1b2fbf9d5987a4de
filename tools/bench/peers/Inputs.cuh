// Inputs, made on the GPU from a fresh seed each time.
#pragma once

#include "tools/bench/peers/Items.cuh"

namespace pipec::bench {

constexpr int kVertexItems = 4;

enum class Distribution : uint8_t {
  Uniform,        ///< Any integer, or a float from 0 up to 1.
  RunsOf16,       ///< Uniform, with each item repeated.
  BelowThousand,  ///< Of integers.
  BelowMillion,
  Rising,    ///< Sorted, so that two of these interleave at random.
  Vertices,  ///< Each axis has a range of its own, so that mixing them up shows.
};

void fillRandomly(const Trial& trial, Item item, void* items, int count, Distribution distribution);

/// Makes the script's input `name`.
template <typename T>
Array<T> makeInput(Trial& trial, const std::string& name, Distribution distribution = Distribution::Uniform) {
  const int partialVertex = distribution == Distribution::Vertices ? trial.items % kVertexItems : 0;
  const Array<T> array = trial.allocateInput<T>(name, trial.items - partialVertex);
  fillRandomly(trial, kItem<T>, array.begin, array.count, distribution);
  return array;
}

enum class RowLengths : uint8_t {
  Even,      ///< The last row may be short.
  Jittered,  ///< From 0 to twice the mean, so that row ends fall anywhere.
  Harmonic,  ///< Row i, from 1, has a length proportional to 1 / i.
};

/// Makes the script's input `offsets`, for rows whose mean length is the trial's parameter.
Array<int> makeOffsets(Trial& trial, RowLengths lengths);

}  // namespace pipec::bench
