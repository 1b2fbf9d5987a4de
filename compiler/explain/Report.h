// What a script costs, in the script's own terms.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/SourceLine.h"
#include "runtime/plan/Plan.h"

namespace pipec::explain {

/// Bytes of one array that a step reads or writes.
struct Traffic {
  enum class Per : uint8_t {
    Position,
    Access,  ///< At an index that the data decides, or under a condition.
    Kept,    ///< For each position that a filter keeps.
    Slot,
  };

  std::string array;
  int64_t bytes;
  Per per;
  /// Of `Kept`: where the kernel leaves how many there were.
  std::optional<rt::Slot> count;
};

/// A loop that each position of a step runs.
struct InnerLoop {
  size_t depth;  ///< From 1, for one that stands directly in the step.
  std::string text;
  std::string repeats;  ///< Words that complete "recomputed", if it is.
};

/// A kernel, or the several kernels of a sort.
struct Step {
  std::string title;
  uint32_t firstKernel = 0;
  uint32_t kernels = 1;
  bool isPass = false;
  bool repeated = false;  ///< In a loop on the host.
  /// Where a pass finds its length, if the host has only a bound.
  std::optional<rt::Slot> length;

  std::vector<ir::SourceLine> lines;
  std::vector<InnerLoop> loops;  ///< Each before those inside it.
  std::vector<Traffic> reads, writes;
  /// Those of the written arrays that are neither inputs nor outputs.
  std::vector<std::string> temporaries;
  std::vector<std::string> notes;
  /// Why the host waits after it, for each time that it does.
  std::vector<std::string> waits;
};

struct Report {
  std::vector<Step> steps;
};

/// Steps are numbered from 1.
std::string toText(const Step& step, size_t number);
std::string toText(const Report& report);
/// The steps and the arrays between them, for Graphviz.
std::string toDot(const Report& report);

}  // namespace pipec::explain
