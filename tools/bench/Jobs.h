// A job is a script in jobs/, a function in peers/ and a line in Jobs.cpp.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "tools/bench/peers/Trial.h"

namespace pipec::bench {

/// Every job is also run on other inputs, to show that its speed is general.
enum class Variant : uint8_t { Plain, OneByte, TwoBytes, EightBytes, Record, OddLength, Misaligned };

constexpr std::array<std::string_view, 7> kVariantNames{"plain",  "1byte", "2byte",     "8byte",
                                                        "record", "odd",   "misaligned"};

inline std::string_view nameOf(Variant variant) { return kVariantNames[static_cast<size_t>(variant)]; }

/// The type of a job's items, and the others that its peer takes.
struct Items {
  Item plain;
  std::optional<Item> oneByte{};
  std::optional<Item> twoBytes{};
  std::optional<Item> eightBytes{};
  std::optional<Item> record{};
};

/// What a job's temporary storage is held to.
enum class Storage : uint8_t { Any, Fused, LikePeer };

/// The least ratios of the peer's time to Pipe's that are wanted on an H100. Zero is none.
struct Targets {
  double large = 0;  ///< At 2^28 items.
  Storage storage = Storage::Any;
  double small = 0;  ///< At 2^16.
};

struct Job {
  std::string_view name;  ///< Of its script too, up to any `/`.
  std::string_view title;
  std::string_view peer;
  void (*prepare)(Trial& trial);
  Items items;
  Targets targets;
  int parameter = 0;
  int itemsFactor = 1;  ///< Small items may come in greater numbers, to fill as many bytes.
};

std::span<const Job> allJobs();

/// A job on one kind of input.
struct Case {
  const Job* job;
  Variant variant;
  Item item;

  /// Empty if the job has no such variant.
  static std::optional<Case> of(const Job& job, Variant variant);

  /// For inputs of about 2^`size` items.
  Setup setUp(int size, int runs, cudaStream_t stream) const;
  double target(int size) const;
};

}  // namespace pipec::bench
