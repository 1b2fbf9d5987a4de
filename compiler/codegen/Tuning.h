// Every number that was chosen for speed. None changes a result, beyond the rounding of floats.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pipec::codegen {

struct KnobRange {
  int64_t least;
  int64_t most;
  int64_t multipleOf = 1;
};

/// A *knob* can be overridden by name, and a constant only here. The GPU's knobs were measured on an H100 with
/// `tools/bench/run --tune`. A cost is an `ir::costOf`.
class Tuning {
  static constexpr KnobRange kThreads{32, 1024, 32}, kBlocks{0, 32}, kBytes{1, 512}, kFew{1, 1024}, kMany{1, 1 << 24};

  /// The knob's override, or else its default.
  int64_t knob(std::string_view name, int64_t value, KnobRange range);

  // Members are initialised in order, so these two come before the knobs.
  std::vector<std::string> unclaimed_;
  std::vector<std::string_view> names_;

 public:
  Tuning() = default;
  /// Each override is `name=value`. Throws `std::invalid_argument` for a wrong one.
  explicit Tuning(std::span<const std::string> overrides);

  // A long loop looks for a failure or an interrupt this seldom, so that looking takes next to none of its time.
  static constexpr uint32_t kRoundsBetweenPolls = 1024;  ///< Of a script's loop.
  static constexpr int64_t kPositionsBetweenPolls = 1 << 16;
  static constexpr int64_t kRowItemsBetweenPolls = 1 << 18;

  // Sharing out rows, on any device.
  /// A row's own code takes about as long as this many items, so that empty rows are shared out too.
  static constexpr int64_t kRowWeight = 32;
  static constexpr int64_t kUncutPerShare = 32;  ///< An uncut row can add this fraction of a share to a worker's load.
  static constexpr int64_t kCutStep = 512;  ///< Cuts are multiples of this, so that parts are whole rounds of a warp.

  // GPU passes without a scan.
  int64_t threads = knob("threads", 256, kThreads);
  int64_t bytesPerThread = knob("bytes_per_thread", 64, kBytes);
  /// With a table for each warp, so few warps run that each needs more loads.
  int64_t tableBytesPerThread = knob("table_bytes_per_thread", 192, kBytes);
  /// As `plan::LaunchShape::waves`, for passes that end with totals.
  int64_t reduceWaves = knob("reduce_waves", 1, kFew);
  int64_t tableWaves = knob("table_waves", 2, kFew);
  int64_t mapWaves = knob("map_waves", 1024, kFew);
  int64_t laboriousWaves = knob("laborious_waves", 16, kFew);  ///< Where a thread's start takes long.
  /// A pass gives each warp a single stripe if that takes no more blocks than these, since a short one is all latency.
  int64_t thinTiles = knob("thin_tiles", 128, {0, 1 << 16});
  static constexpr int64_t kRoundsBetweenVerdicts = 4;  ///< All the warps ask at one address.
  static constexpr int64_t kMostWarpsWithTables = 4;    ///< Of a block, which must clear and merge all their tables.
  /// Blocks' tables meet in a tree with this many branches: one block alone would take long to read them all.
  static constexpr int64_t kTableFanIn = 8;
  /// With more narrow counters in a word, they would overflow so often that little is saved.
  static constexpr int64_t kMostCountersPerWord = 8;

  // Loops that stay in a thread, on any device.
  static constexpr int64_t kUnrolledLoopCost = 1024;  ///< The most that one position's unrolled steps may cost.
  static constexpr int64_t kWidestLoadBytes = 16;

  // GPU passes whose threads take patches.
  /// With fewer, too many threads would be idle.
  int64_t leastPatches = knob("least_patches", 1 << 16, kMany);
  int64_t patchWaves = knob("patch_waves", 1, kFew);       ///< As `plan::LaunchShape::waves`, for patches with loops.
  int64_t patchBlocks = knob("patch_blocks", 2, kBlocks);  ///< As `scanBlocks`, for patches with loops.
  int64_t turnedBlocks = knob("turned_blocks", 3, kBlocks);
  /// Two to this power is how many warps take bands below each other, if that makes `kLeastStacks` or more.
  int64_t patchStacking = knob("patch_stacking", 2, {0, 5});
  static constexpr int64_t kLeastStacks = 4;
  /// The shapes of patches: for a window that slides along the rows, for other loops over a grid, and without a grid.
  int64_t windowColumns = knob("window_columns", 7, {1, 31});
  int64_t windowRows = knob("window_rows", 2, {1, 16});
  int64_t patchRows = knob("patch_rows", 8, {1, 32});
  /// For loops that share some loads along the rows and others down the columns, as a matrix product does.
  int64_t productRows = knob("product_rows", 4, {1, 16});
  int64_t productColumns = knob("product_columns", 4, {1, 16});
  int64_t productLaneStacking = knob("product_lane_stacking", 2, {0, 5});  ///< As `Patch::laneStacking`.
  int64_t tableRows = knob("table_rows", 6, {1, 32});
  int64_t turnedBytesPerThread = knob("turned_bytes_per_thread", 128, kBytes);  ///< Of registers, for a transposition.
  int64_t patchStateBytes = knob("patch_state_bytes", 192, {1, 1024});          ///< Of all its running states.
  /// Beside a step that costs more, sharing its loads gains less than having fewer threads loses.
  int64_t patchStepCost = knob("patch_step_cost", 32, kFew);
  static constexpr int64_t kMostPatchCost = 4096;               ///< Of the whole body, at all its positions.
  static constexpr int64_t kMostExchangeBesideSlots = 4 << 10;  ///< In bytes, since those fill the shared memory.
  static constexpr int64_t kLeastPatchedWidth = 8;              ///< Narrower rows fill no sector of memory.

  // GPU passes with a scan.
  int64_t scanThreads = knob("scan_threads", 128, kThreads);
  /// Of registers that are held through a look-back.
  int64_t scanBytesPerThread = knob("scan_bytes_per_thread", 328, kBytes);
  /// How many blocks must fit a multiprocessor, which limits registers; zero for any.
  int64_t scanBlocks = knob("scan_blocks", 4, kBlocks);
  /// Of a lane's run, unless the pass stores densely.
  int64_t scanRunBytes = knob("scan_run_bytes", 32, kBytes);
  /// A block with half as many or fewer gets twice the threads.
  int64_t scanTileItems = knob("scan_tile_items", 8192, {1, 1 << 20});
  int64_t pauseNanoseconds = knob("pause_ns", 40, {0, 100000});
  /// How far ahead of its tile a block asks the cache for data.
  int64_t prefetchBytes = knob("prefetch_bytes", 8 << 20, {0, 1 << 30});
  /// For a body with loops: its threads, its most stripes, and how many tiles there are before any has a second.
  int64_t loopingScanThreads = knob("looping_scan_threads", 256, kThreads);
  int64_t loopingStripes = knob("looping_stripes", 8, {1, 32});
  int64_t loopingTiles = knob("looping_tiles", 1024, kMany);
  /// A body with no loops runs in that way too if a thread could hold no more items than these.
  int64_t stripedScanItems = knob("striped_scan_items", 4, {0, 64});
  int64_t stripedScanBlocks = knob("striped_scan_blocks", 2, kBlocks);  ///< As `scanBlocks`.
  /// Of a position, in shared memory. Wider items are packed in several turns, so that more blocks fit.
  static constexpr int64_t kMostStagedBytes = 16;
  static constexpr int64_t kFewScanItems = 2;  ///< A thread with no more than these needs no limit on its registers.
  /// Each run costs a warp scan of the state, so one of more bytes than this gets runs of twice the length.
  static constexpr int64_t kWideStateBytes = 12;

  // GPU passes over uneven rows.
  int64_t rowThreads = knob("row_threads", 128, kThreads);
  int64_t rowBlocks = knob("row_blocks", 8, kBlocks);  ///< As `scanBlocks`.
  int64_t rowWaves = knob("row_waves", 2, {1, 64});    ///< As in `RowGrain`.
  int64_t leastRowShareOfWaves = knob("least_row_share_of_waves", 4096, kMany);
  int64_t rowBytesPerThread = knob("row_bytes_per_thread", 64, kBytes);  ///< In flight, while a whole warp has one row.
  int64_t teamDepth = knob("team_depth", 8, {1, 32});                    ///< Loads in flight for each thread otherwise.
  /// A row gets more lanes rather than give one more items than this.
  int64_t teamItems = knob("team_items", 16, {1, 256});
  /// The same two, for rows that look their items up, whose addresses take registers too.
  int64_t gatheringRowBlocks = knob("gathering_row_blocks", 5, kBlocks);
  int64_t gatheringTeamItems = knob("gathering_team_items", 8, {1, 256});
  int64_t expandedDepth = knob("expanded_depth", 2, {1, 8});     ///< Items in flight, of a lane that stores them.
  int64_t leastRowShare = knob("least_row_share", 1024, kMany);  ///< Of a warp, in items.
  int64_t longestUncutRow = knob("longest_uncut_row", 2048, kMany);
  /// `rowBlocks` is for totals of one register. Those of two, and wider ones, keep these shares of it.
  static constexpr int64_t kWideRowBlocksPercent = 75, kWiderRowBlocksPercent = 50;
  /// With more loads in flight than this, the assembler saves registers by waiting for each.
  static constexpr int64_t kMostRowLoads = 16;
  static constexpr int64_t kMostVectorisedRowItems = 32;  ///< The same limit, for items that are loaded as vectors.

  // GPU passes that teams run.
  int64_t teamBlock = knob("team_block", 1024, {64, 1024, 32});  ///< The most threads of a block.
  /// How many threads must fit a multiprocessor, which limits registers.
  int64_t teamResidency = knob("team_residency", 1024, {64, 2048, 32});
  int64_t smallTeamBlock = knob("small_team_block", 128, {32, 128, 32});  ///< Threads that teams of up to a warp share.
  /// The most for a row that is read only once, unless rows are few.
  int64_t streamingTeam = knob("streaming_team", 256, kThreads);
  int64_t fewestTeam = knob("fewest_team", 4, {1, 32});  ///< As `plan::TeamShape::fewestThreads`.
  /// Of a thread, in a round: for a row that it keeps for later passes, and for one that it only has in flight.
  int64_t heldBytes = knob("held_bytes", 128, kBytes);
  int64_t teamBytes = knob("team_bytes", 128, kBytes);
  int64_t teamScanBytes = knob("team_scan_bytes", 64, kBytes);  ///< Of the running states of its items.
  int64_t mostTeamItems = knob("most_team_items", 32, {1, 32});
  int64_t loopingTeamItems = knob("looping_team_items", 4, kFew);  ///< Of a thread, where each has a loop of its own.
  /// A row that is read again gets more blocks sooner than take more rounds than this, since the cache must hold it.
  int64_t teamRounds = knob("team_rounds", 2, kFew);
  /// So many blocks of a crew share a multiprocessor, so that some load while others wait for their crews.
  int64_t crewBlocks = knob("crew_blocks", 2, {1, 8});
  int64_t teamPrefetchItems = knob("team_prefetch_items", 1 << 20, {0, 1 << 24});  ///< As in `plan::TeamShape`.
  static constexpr int64_t kMostCrew = 64;
  /// Functions of `f64`s that cost so much get smaller blocks, whose threads have more registers.
  static constexpr int64_t kLeastMathsCost = 30, kWideMathsTeamBlock = 512;
  static constexpr int64_t kTeamBytesPerThread = 128;  ///< As in `plan::TeamShape`.
  static constexpr int64_t kLeastHeldCost = 8;         ///< Of a value that a later pass takes from registers.
  static constexpr int64_t kTeamUnrolledCost = 2400;   ///< As `unrolledCost`.

  // All GPU passes.
  /// Whether a kernel is launched before the one before it has ended, where the GPU allows that.
  int64_t earlyLaunches = knob("early_launches", 1, {0, 1});
  /// Shared memory for the slots of an `Accumulate` whose number is not known.
  int64_t atomicTableBytes = knob("atomic_table_bytes", 32768, {16, 49152});
  /// If there are more slots, two to this power of them have a place there.
  int64_t cachedSlotBits = knob("cached_slot_bits", 9, {1, 12});
  /// Wide slots get up to twice as much, if this many then fit.
  int64_t leastAtomicSlots = knob("least_atomic_slots", 1152, {0, 1 << 16});
  /// As `scanBlocks`, for passes that wait for one load before they know the next: lookups, and others that fill slots.
  int64_t lookupBlocks = knob("lookup_blocks", 6, kBlocks);
  int64_t gatheringSlotBlocks = knob("gathering_slot_blocks", 3, kBlocks);
  /// Whether columns that only kept items need are loaded after the predicate, and only where it holds.
  int64_t lateLoads = knob("late_loads", 1, {0, 1});
  /// If so many lanes of a warp keep an item, most lines of such a column are needed, and it is prefetched too.
  static constexpr int64_t kLanesThatKeepMany = 4;
  int64_t maxItemsPerThread = knob("max_items_per_thread", 64, {1, 256});
  /// The most instructions that unrolling a pass's body may add up to.
  int64_t unrolledCost = knob("unrolled_cost", 1600, {1, 100000});
  static constexpr int64_t kCostlyOperator = 64;  ///< Above this cost, its copies in a warp scan are not unrolled.
  static constexpr int64_t kLargeCost = 600;  ///< Above this, a thread's code gets all the registers that it can use.
  /// A pass that is known to be short is all latency. It gets at most an item a thread for this many positions, since
  /// more would leave most of the GPU idle and slow the compiler.
  static constexpr uint64_t kPositionsPerItem = 1 << 12;
  static constexpr int64_t kFewestUsefulItems = 16;  ///< Below this, a body for the interior is not worth compiling.

  // GPU sorts.
  /// About this many keys are left to a merge sort in one block.
  int64_t radixLeastItems = knob("radix_least_items", 4096, {1, 1 << 16});
  /// Arrays above this take the large tiles.
  int64_t radixLargeBytes = knob("radix_large_bytes", 16 << 20, {0, int64_t{1} << 40});
  int64_t radixThreads = knob("radix_threads", 384, {256, 1024, 32});
  int64_t radixBytesPerThread = knob("radix_bytes_per_thread", 64, kBytes);
  int64_t radixLargeThreads = knob("radix_large_threads", 768, {256, 1024, 32});
  int64_t radixLargeBytesPerThread = knob("radix_large_bytes_per_thread", 184, kBytes);
  /// How many earlier tiles a look-back reads at once.
  int64_t radixWindow = knob("radix_window", 2, {1, 32});
  /// With the large tiles, keys get passes only for as many top digits as leave runs of this share of the finish's
  /// tile. That is on average, so there is room for runs that are longer.
  static constexpr int64_t kLongestRunPercent = 42;
  /// With how many others an item may then tie, on average, in one more digit and in two more.
  static constexpr int64_t kMostTiesInOneDigit = 40, kMostTies = 4;
  static constexpr int64_t kItemsPerSampledPair = 4;
  static constexpr int64_t kLargeArraysPerNarrowFinish = 24;  ///< In units of `radixLargeBytes`.
  int64_t finishThreads = knob("finish_threads", 1024, kThreads);
  int64_t finishBytesPerThread = knob("finish_bytes_per_thread", 176, kBytes);  ///< Of registers.
  int64_t mergeThreads = knob("merge_threads", 512, kThreads);
  /// As `scanBlocks`, for a merge of two arrays, whose strides would otherwise take a register for each item.
  int64_t mergeBlocks = knob("merge_blocks", 2, kBlocks);
  int64_t mergeBytesPerThread = knob("merge_bytes_per_thread", 92, kBytes);
  /// Up to this many tiles find their own splits, which saves a launch a round.
  int64_t mergeSearchingTiles = knob("merge_searching_tiles", 2048, {0, int64_t{1} << 40});
  int64_t rowSortThreads = knob("row_sort_threads", 256, kThreads);
  int64_t rowSortBytesPerThread = knob("row_sort_bytes_per_thread", 68, kBytes);
  int64_t rowSortWaves = knob("row_sort_waves", 4, kFew);  ///< As `plan::LaunchShape::waves`.
  static constexpr int64_t kSmallRadixBlocks = 2;          ///< As `scanBlocks`, for the small tiles.
  /// The share of a large tile's bytes that is left to items whose fields need registers for addresses and conversions.
  static constexpr int64_t kCrowdedRadixPercent = 75;

  // Resident kernels.
  /// The most of LLVM's instructions that a loop's kernels may have in all, since they are compiled again.
  int64_t residentInstructions = knob("resident_instructions", 60'000, {0, 1 << 24});
  int64_t residentPauseNanoseconds = knob("resident_pause_ns", 20, {0, 100000});
  /// Of a block that one runs. With more threads each would have too few registers.
  static constexpr int64_t kMostResidentThreads = 512;
  static constexpr int64_t kMostResidentWaves = 4;  ///< With more blocks for each of its own, it asks for more.
  static constexpr int64_t kFilledBytesPerBlock = 64 << 10;
  static constexpr int64_t kLongestStayCycles = 100'000'000;  ///< Some hundredths of a second.

  // Claims, on any device.
  int64_t claimThreads = knob("claim_threads", 512, kThreads);
  int64_t claimBlocks = knob("claim_blocks", 2, kBlocks);  ///< As `scanBlocks`.
  /// A GPU's thread has the loads of this many positions in flight, unless each takes a loop.
  int64_t claimItems = knob("claim_items", 4, {1, 16});
  /// A GPU's block keeps a copy of a table of up to this many words in shared memory.
  int64_t claimCopiedWords = knob("claim_copied_words", 5120, {0, 6144});
  int64_t claimBatch = knob("claim_batch", 16, kFew);  ///< Positions that a CPU's thread hashes before it probes.

  // CPU passes.
  /// A chunk stays in the cache between a scan's sweeps.
  int64_t chunk = knob("chunk", 16384, kMany);
  int64_t loopingChunk = knob("looping_chunk", 64, kMany);  ///< For bodies with loops of their own.
  /// Positions whose branches are worked out together. Their tables should stay in the nearest caches.
  int64_t batch = knob("batch", 8192, {1, 1 << 14});
  /// A filter that keeps fewer than one in so many visits those alone, one by one.
  static constexpr int64_t kPositionsPerKept = 8;
  /// Independent accumulators for each commutative reduction.
  int64_t lanes = knob("lanes", 128, kFew);
  /// Positions that run their loops together. A page of each row that they read is enough for prefetching to work.
  int64_t loopLanes = knob("loop_lanes", 1024, {1, 4096});
  static constexpr int64_t kLoopLaneBytes = 24 << 10;  ///< Their tables must stay in the first cache.
  static constexpr int64_t kLeastLoopLanes = 4;
  /// A transposition goes through this many rows at a time, with this many items of each.
  int64_t turnedRows = knob("turned_rows", 64, {1, 128});
  int64_t turnedLanes = knob("turned_lanes", 64, {1, 128});
  static constexpr size_t kMostTurnedTables = 4;  ///< More would not stay in the cache.
  /// Each row starts and ends with a loop over its accumulators, so rows have fewer than a whole pass.
  static constexpr int64_t kRowLanes = 32;
  static constexpr int64_t kCpuWaves = 4;  ///< Several blocks for each thread even out the threads' loads.
  /// Up to this constant length, compiling a vector loop takes far longer than it could save.
  static constexpr uint64_t kShortLength = 1 << 17;
  /// The vectoriser's time grows with the square of a body's length, so one of more statements is left alone.
  static constexpr size_t kLongestVectorBody = 800;
  /// A block clears its tables and adds them up, which takes little of its time if it has so many positions for a slot.
  static constexpr int64_t kPositionsPerSlot = 8;
  /// With more slots than these, or than fit that much of its stack, threads seldom meet and share the result instead.
  static constexpr int64_t kMostPrivateSlots = 1 << 18, kMostPrivateBytes = 16 << 20;
  /// Up to this step, loading all items and picking some is faster than the gathers that the vectoriser would use.
  static constexpr int64_t kMaxPickedStep = 8;
  static constexpr int64_t kCpuPrefetchBytes = 4096;  ///< The processor's own prefetching stops at the end of a page.

  // CPU sorts.
  static constexpr int64_t kMostMergeBlocks = 256;  ///< Also of a sort of rows. Each block searches for its start.
  static constexpr int64_t kMostRadixBlocks = 64;   ///< Every block reads the counts of all.
  static constexpr int64_t kBinBatchBytes = 256;    ///< A bin's items are written a few cache lines at a time.
  /// Only a row that holds much of all the items is cut up, so that threads can share it.
  static constexpr int64_t kMostPiecesOfRow = 16;
  static constexpr int64_t kRowSortWeight = 2;  ///< Starting a row takes about as long as sorting this many items.
  static constexpr int64_t kInsertedRun = 32;   ///< Up to this length, insertion is faster than merging.
  /// Fewer items than these are merged, since each digit means a sweep of all the bins.
  static constexpr int64_t kLeastItemsForDigits = 64;
  /// A piece is sorted by so many more bits than its length has, and then by insertion with so many moves for each
  /// item.
  static constexpr int64_t kSpareSortBits = 2, kMovesPerItem = 1;
  /// One thread sorts up to this many items alone. More are parted by their top digits into runs, of which there are at
  /// least so many and which each have about so many bytes at most. Short runs are sorted together.
  int64_t itemsInOnePiece = knob("items_in_one_piece", 1 << 15, kMany);
  static constexpr int64_t kLeastSortedPieces = 16, kSortedPieceBytes = 1 << 20, kLeastSortedPiece = 2048;
  static constexpr int64_t kLeastSortSample = 96, kMostSortSample = 2048;
};

}  // namespace pipec::codegen
