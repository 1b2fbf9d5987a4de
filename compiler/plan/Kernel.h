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

/// What the host chooses for a pass that teams run, as registers and then as the kernel's arguments.
template <class Word>
struct TeamChoice {
  Word laneBits;  ///< A team has `1 << laneBits` lanes of each of its warps.
  Word warps;     ///< In each of its blocks.
  Word crew;      ///< How many blocks it has.
  Word teams;     ///< Of a block.
  Word items;     ///< Of each thread, in a row of the usual width.
  Word ahead;     ///< How many rows ahead a team prefetches; zero for not at all.
  Word bytes;     ///< Of a team's memory.
  Word launched;  ///< How many blocks earlier launches have run.

  template <class Function>
  auto map(Function f) const {
    return TeamChoice<decltype(f(crew))>{f(laneBits), f(warps), f(crew),  f(teams),
                                         f(items),    f(ahead), f(bytes), f(launched)};
  }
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
  TeamChoice<Argument> team{};
  /// Run once, after the whole pass, whose totals it may use.
  Code epilogue;
  /// Written at the very end.
  std::vector<std::pair<ir::Value, rt::Slot>> saves;
  std::vector<std::pair<ir::Value, Argument>> exports;  ///< To addresses of the caller's, unless those are zero.
  std::optional<rt::Slot> clears;                       ///< Is set to zero then.
  /// Of a pass that may stop early: a slot that is zero at the start, and that it `clears`.
  std::optional<rt::Slot> verdict;
  /// For counting the blocks that have finished. It is zero at the start, and must be left so for the next run.
  rt::Slot arrivals{0};

  bool hasEpilogue() const { return !epilogue.statements.empty() || !saves.empty() || clears; }
  bool mayFail() const {
    return (pass && pass->effects.fails) || ir::effectsOf(prologue.statements).fails ||
           ir::effectsOf(epilogue.statements).fails;
  }
};

/// How many threads a row gets. A team of more than a warp has blocks to itself, and smaller ones share a block.
struct TeamShape {
  int64_t items;        ///< That a thread takes at a time.
  int64_t fewestItems;  ///< That it is worth having a thread for, if rows are too few to fill the device.
  /// A row gets this many threads sooner than give each over twice the fewest items.
  int64_t fewestThreads;
  int64_t mostThreads;      ///< Unless rows are few.
  int64_t mostCrew;         ///< Zero for a team that can have no more than a warp.
  int64_t mostItemsAlone;   ///< Of a row that one block runs, if the device is full.
  int64_t crewItems;        ///< A longer row gets a block for each so many items.
  int64_t bytesPerThread;   ///< A team with more memory gets more threads, so that as many threads fit the device.
  int64_t smallBlock;       ///< The threads of a block that small teams share.
  int64_t prefetchedItems;  ///< How far ahead a block that has a multiprocessor to itself prefetches a row.
  int64_t commonBytes;      ///< Of the shared memory that comes before the teams' own.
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
  /// For a kernel that has smaller tiles too: how many more there may be, and the items of the smallest.
  int64_t extraTiles = 0;
  int64_t leastTileItems = 0;
  /// For one that has only those, if so many are enough.
  int64_t mostLeastTiles = 0;
  /// With this, the threads and the shared memory are only the most that a block can have, and its tiles are those of
  /// its blocks that belong to a team of several.
  std::optional<TeamShape> team = {};

  /// For a kernel whose blocks each have a table as long as that buffer, if it has at most `mostSlots` items.
  struct Tables {
    ir::Value buffer;
    int64_t mostSlots;
    int64_t positionsPerSlot;  ///< There are so few blocks that each has this many.
  };
  std::optional<Tables> tables = {};

  /// For a kernel that shares out rows which all lie in that buffer. Each wave needs only so many blocks.
  struct Rows {
    ir::Value buffer;
    int64_t rowWeight, leastBlockShare;  ///< In items.
  };
  std::optional<Rows> rows = {};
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
  /// The same for a `Claim`.
  virtual void planClaim(Context& context, const ir::Stmt& claim) = 0;
  /// And for a `Launch`, which only a GPU is given.
  virtual void planLaunch(Context& c, const ir::Stmt& stmt);
  /// As `rt::Kernel::waitsItself`, of all its kernels.
  virtual bool kernelsWaitThemselves() const { return false; }
  /// Generates a resident kernel for a loop of the finished plan, if the machine would gain by one, and notes
  /// in the loop which kernels it has copied.
  virtual std::optional<rt::Kernel> generateResident(const rt::Plan& /*plan*/, rt::Loop& /*loop*/) { return {}; }
};

}  // namespace pipec::plan
