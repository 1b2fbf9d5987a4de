// What the planner asks of a code generator.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "compiler/ir/Module.h"
#include "compiler/plan/Areas.h"
#include "runtime/plan/Plan.h"

namespace pipec::plan {

/// One of a kernel's arguments, not counting the frame.
struct Argument {
  uint32_t index;
};

struct ColumnArguments {
  Argument address;
  Argument capacity;
  /// Absent if the planner allocated the column, which makes it dense and 16-byte aligned.
  std::optional<Argument> stride;
};

using ValueSource = std::variant<Argument, rt::Slot, ColumnArguments>;

/// Where the areas are that Provision.h provides for.
struct DeviceMemory {
  Argument roomAddress;
  Argument threads;  ///< Of a block.
  Argument heapAddress;
  Argument heapBytes;
  rt::Slot demand;
  std::vector<Argument> rooms = {};  ///< In items, for each area in device memory.
};

struct OwnMemory {
  std::shared_ptr<const Areas> areas;
  std::optional<DeviceMemory> device = {};
};

/// What one thread does before it has any other values: fetch these, then run those statements.
struct Code {
  std::map<ir::Value, ValueSource> sources;
  ir::Block statements;
  /// If the thread makes buffers, in those statements or later.
  std::optional<OwnMemory> memory = {};
};

/// A pass, and the scalar code around it.
struct Kernel {
  /// An upper bound on the pass's length, which the other sizes follow from. Longer lengths are cut to it.
  static constexpr Argument kBound{0};
  /// The addresses of the two kinds of scratch memory that the `LaunchShape` asks for.
  static constexpr Argument kZeroed{1};
  static constexpr Argument kScratch{2};
  static constexpr uint32_t kFixedArguments = 3;

  std::string name;
  uint32_t arguments = kFixedArguments;
  /// Run by every thread. Its sources include the buffers that the pass fills.
  Code prologue;
  /// Null in a kernel of scalar code alone.
  const ir::Stmt* pass = nullptr;
  /// Run once, after the whole pass, whose totals it may use.
  Code epilogue;
  /// Written at the very end.
  std::vector<std::pair<ir::Value, rt::Slot>> saves;
  std::optional<rt::Slot> clears;  ///< Is set to zero then.
  /// For counting the blocks that have finished. It is zero at the start, and must be left so for the next run.
  rt::Slot arrivals{0};

  bool hasEpilogue() const { return !epilogue.statements.empty() || !saves.empty() || clears; }
};

/// How a kernel is launched. Its bound is cut into tiles, of which there is at least one.
struct LaunchShape {
  uint32_t threads = 1;
  uint32_t sharedBytes = 0;
  /// Zero for a kernel that divides its work by itself. Its tiles are its blocks: one, or as many as `waves` allows.
  int64_t tileItems = 0;
  /// There is a block for each tile, up to this many times as many as run at once; zero sets no limit.
  int64_t waves = 0;
  /// Scratch memory, in 64-bit words. Each kind has one share more than there are tiles or blocks.
  int64_t zeroedWordsPerTile = 0;
  int64_t scratchWordsPerBlock = 0;
  /// How many more tiles there may be, for a kernel that has smaller ones at the ends.
  int64_t extraTiles = 0;
};

struct Context;

class Target {
 public:
  virtual ~Target() = default;

  /// Generates the kernel's code.
  virtual LaunchShape generate(const Kernel& kernel) = 0;
  /// Adds a `Sort`'s kernels and instructions, and gives its results homes. Machines sort too differently to share
  /// these.
  virtual void planSort(Context& context, const ir::Stmt& sort) = 0;
};

}  // namespace pipec::plan
