// The types of item that jobs run on, and the operators on them. jobs/record/item.pipe has the record's in Pipe.
#pragma once

#include <cuda/std/functional>
#include <cuda/std/limits>
#include <stdexcept>
#include <type_traits>

#include "tools/bench/peers/Trial.h"

namespace pipec::bench {

struct Record {
  uint32_t key;
  uint32_t tag;
  uint32_t total;

  __host__ __device__ bool operator==(const Record& other) const {
    return key == other.key && tag == other.tag && total == other.total;
  }
};

template <typename T>
constexpr bool kIsRecord = std::is_same_v<T, Record>;

template <typename T>
constexpr Item kItem = kIsRecord<T>                  ? Item::Record
                       : std::is_floating_point_v<T> ? (sizeof(T) == 4 ? Item::F32 : Item::F64)
                       : sizeof(T) <= 2              ? (sizeof(T) == 1 ? Item::U8 : Item::U16)
                                                     : (sizeof(T) == 4 ? Item::U32 : Item::U64);

/// Calls `job` with an item of the trial's type, which must be one of these.
template <typename... Types, typename Job>
void withItem(const Trial& trial, Job job) {
  const bool found = ((trial.item == kItem<Types> && (job(Types()), true)) || ...);
  if (!found) throw std::logic_error("the peer is not compiled for this type of item");
}

/// For a job whose plain item is `f32`.
template <typename... More, typename Job>
void withNumber(const Trial& trial, Job job) {
  withItem<uint8_t, uint16_t, float, double, More...>(trial, job);
}

/// For a job whose plain item is `u32`.
template <typename... More, typename Job>
void withWord(const Trial& trial, Job job) {
  withItem<uint8_t, uint16_t, uint32_t, uint64_t, More...>(trial, job);
}

/// What Pipe's `sum` adds in.
template <typename T>
using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

/// How far apart two float sums may be, as a fraction, for having added the same items in different orders.
template <typename T>
constexpr double kSumTolerance = std::is_same_v<T, float> ? 1e-4 : 1e-10;

/// Keeps the greater key and tag, and adds the totals. It commutes, which CUB's reductions need.
struct CombineRecords {
  __host__ __device__ Record operator()(const Record& a, const Record& b) const {
    const bool second = a.key < b.key || (a.key == b.key && a.tag < b.tag);
    return {second ? b.key : a.key, second ? b.tag : a.tag, a.total + b.total};
  }
};

/// Addition in `T`, spelt so that CUB finds its tuning and does not widen to `int`. Its identity is `T()`.
template <typename T>
using Combine = std::conditional_t<kIsRecord<T>, CombineRecords,
                                   cuda::std::plus<std::conditional_t<(sizeof(T) < sizeof(int)), T, void>>>;

template <typename T>
__host__ __device__ auto keyOf(const T& item) {
  if constexpr (kIsRecord<T>) {
    return item.key;
  } else {
    return item;
  }
}

struct KeyLess {
  template <typename T>
  __host__ __device__ bool operator()(const T& a, const T& b) const {
    return keyOf(a) < keyOf(b);
  }
};

template <typename T>
struct Below {
  T limit;
  __host__ __device__ bool operator()(const T& x) const { return keyOf(x) < keyOf(limit); }
};

/// Holds for half of all uniform items. The script's input `limit` is set to match.
template <typename T>
Below<T> belowHalf(Trial& trial) {
  using Key = decltype(keyOf(T()));
  const T limit{std::is_floating_point_v<Key> ? Key(0.5) : Key(cuda::std::numeric_limits<Key>::max() / 2 + 1)};
  trial.give("limit", limit);
  return {limit};
}

template <typename T>
struct Square {
  __host__ __device__ Wide<T> operator()(T x) const { return T(Wide<T>(x) * x); }
};

}  // namespace pipec::bench
