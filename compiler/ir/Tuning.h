// Every tuned number by which the IR is built, rewritten and planned. Those of kernels are in codegen/Tuning.h.
// A *cost* is in instructions, roughly, as `Stmt::cost` counts them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace pipec::tuning {

// Costs, beside those of the operations in Op.cpp.

inline constexpr int64_t kLoadCost = 4;
inline constexpr int64_t kLoopCost = 16;
/// A GPU converts to and from `f64` at a quarter of the rate at which it adds integers.
inline constexpr int64_t kConversionCost = 4;

// Building.

/// Running both arms of a branch is cheaper than taking it, up to this cost.
inline constexpr int64_t kMaxSpeculatedCost = 48;
/// Spelling a branch reads all the code inside it, which for branches in branches would grow with the square of their
/// depth. So from this depth on, equal ones are not reused.
inline constexpr size_t kMaxReuseDepth = 16;
/// A radix sort computes each key several times for every digit, so beyond this cost it is better stored.
inline constexpr int64_t kMaxKeyCost = 16;
/// An array that reads no memory counts as stored data up to this length, as a literal's is. A longer one is generated,
/// and may be too large to store.
inline constexpr int64_t kLongestSpeltOut = 1 << 20;

// Groups.

/// A table of keys takes some twenty kernels, so a script that has this many sorts any further keys.
inline constexpr size_t kMostKeyTables = 24;
/// One block sorts this many items, so tables would only cost time to compile.
inline constexpr uint64_t kFewItems = 1 << 12;
/// Every key of a range gets a slot if there are no more than so many for each item, or than the least in all.
inline constexpr int64_t kSlotsPerItem = 2;
inline constexpr int64_t kLeastKeySlots = 1 << 14, kMostKeySlots = 1 << 30;
/// A table by group is smaller than one by slot, but each item must look its group up. That pays if the lookups stay in
/// the first cache, or if there are this many slots for each group.
inline constexpr int64_t kMostCachedSlots = 1 << 14, kSparseSlotsPerGroup = 4;
/// A filter before a grouping is repeated in each pass, and not stored, if its predicate costs no more than this.
inline constexpr int64_t kMaxRepeatedPredicateCost = 96;
/// Views that each read the one before twice would take for ever to look through.
inline constexpr int64_t kMostUnpackedReads = 256;
/// A large table is slow, but less so than many rounds. So it may take all the room there is, to reach this many slots.
inline constexpr int64_t kSlotsWorthALargeTable = 1024;
/// Slots that do not fit at once take another read of the items for each tableful. Past this many, a sort is as fast.
inline constexpr int64_t kMostRounds = 4;

// Samples.

/// One wave of a GPU loads this many items, wherever they are.
inline constexpr int64_t kSampleItems = 1 << 12;
/// A fixed-point scale has room for items this many bits above a sample's greatest, or above 1 if that found none.
inline constexpr int64_t kBitsAboveSample = 4, kBitsWithoutSample = 20;

// Inlining views.

/// Storing an item and loading it again takes about as long as code of this cost.
inline constexpr int64_t kCostOfStoring = 160;
/// Views that each read the one before twice can double in size at every step. Past this, memory is the lesser evil.
inline constexpr int64_t kCostTooGreatToCopy = 5000;
/// In a chain of views that are each read twice, every reader copies all the links before it, however cheap they are.
inline constexpr int kMostLinksToCopy = 12;
/// A view of this length takes so little memory that it may be stored though no buffer bounds it.
inline constexpr int64_t kLongestStoredUnbounded = 1 << 12;
/// At top level there is one copy, and not one for each row. So a generated view that loops is stored up to this
/// length.
inline constexpr int64_t kLongestStoredAtTopLevel = 1 << 26;
/// A loop counts as repeating a read at most this often. So a call of `exp` is worth storing, and a few sums are not.
inline constexpr double kMostRepeats = 6;
/// How much of a length's definition is searched for the lengths of inputs.
inline constexpr int kMostTermsOfLength = 64;
/// Each reader of a stored view repeats a check for each of its sites, so a chain would grow with its length squared.
inline constexpr size_t kMostCaughtSites = 24;

// Lifting rows.

/// A thread runs a row of up to this many items faster than a scan could.
inline constexpr int64_t kShortRow = 16;
/// Such a row's reduction becomes straight code, whose loads stream, while that stays within this cost.
inline constexpr int64_t kMaxUnrolledCost = 1024;
/// So few rows get top-level passes of their own. Each is compiled apart, so their cost in all is bounded too.
inline constexpr uint64_t kMaxSeparateRows = 8;
inline constexpr int64_t kMaxSeparateCost = 2048;
/// Work is balanced if it can keep this many threads busy for as long as the longest row takes.
inline constexpr int64_t kBusyThreads = 1 << 15;
/// Columns are cut into parts for this many threads. With twice as many, joining the parts costs more than they gain.
inline constexpr int64_t kColumnThreads = 1 << 17;
/// A view must not take memory for each row of a generated array, beyond this many.
inline constexpr int64_t kFewRows = 1 << 18;
/// Past this many items, the rows probably overlap, and marks would take more memory than the items do.
inline constexpr int64_t kMaxMarkedItems = int64_t{1} << 32;
/// What each item computes again of its row's code: enough to read the row's bounds from its offsets.
inline constexpr int64_t kMaxRecomputedCost = 48;
/// The longest rows that straight code sorts: for a few reads, which share it, and for a read of each item in a thread
/// of its own, which repeats it. Then the most that such code may cost.
inline constexpr int64_t kMaxSharedNetwork = 16;
inline constexpr int64_t kMaxRepeatedNetwork = 4;
inline constexpr int64_t kMaxNetworkCost = 2048;
/// A sort's kernel repeats the code of an item many times, so costlier items are better stored first.
inline constexpr int64_t kMaxReadCost = 64;

// Rows that teams run.

/// Uneven rows get teams that suit the average one. The longest may be this many times as long, and more where the
/// device has other rows to run meanwhile: one time more for each so many items in all.
inline constexpr int64_t kMostUneven = 8;
inline constexpr int64_t kItemsPerUnevenness = 1 << 22;
/// Rows with memory of their own have a block each at most, so fewer than this are lifted if they are longer than that.
inline constexpr int64_t kFewTeams = 64;
inline constexpr int64_t kLongestRowOfFewTeams = 1 << 19;
/// Each place that is read from a sorted row takes a few sweeps. With more places, a sort is as fast.
inline constexpr size_t kMostSelectedPlaces = 6;
/// A sweep of a selection narrows the keys' range to one of this many bins, or to fewer for a shorter row.
inline constexpr int64_t kFewestBins = 16, kMostBins = 256;
/// The first k of a sorted row are put in order by comparing all pairs, which may come to this many for each item.
inline constexpr int64_t kMostPairsPerItem = 32;
/// To find the first k, a row is dealt into heaps. With this many for each of the k, few items are read twice; and a
/// long row gets more, of this many items, until there are the most for each of the k.
inline constexpr int64_t kHeapsPerLeader = 4, kItemsPerHeap = 64, kMostHeapsPerLeader = 48;
inline constexpr int64_t kFewestHeaps = 32, kMostHeaps = 2048;
inline constexpr int64_t kEnoughHeaps = 256;  ///< To give all the threads of a long row work, however small k is.
/// Large heaps are dealt this many items at a time, so that reading one again wastes no part of a memory sector.
inline constexpr int64_t kDealtShift = 3;

// Hoisting.

/// Each slice of a slice adds a term to an index. A few are left in place, where loads at nearby indices share them.
inline constexpr int kMaxInvariantTerms = 6;
/// A hoisted pass of up to this length is over so soon that it may run even where no position needs it.
inline constexpr int64_t kLongestUnguarded = 1 << 16;

// Fusion.

/// Lengths that differ by no more leave few threads idle when their passes merge.
inline constexpr int64_t kLittleLength = 1024;
/// In one kernel. Each scan that needs another's result makes every tile wait once more.
inline constexpr int kMaxDependentScans = 2;
/// How far back a pass looks for a partner, which keeps compile time linear.
inline constexpr int kMaxCandidates = 32;
/// A merge can show two lengths to be one, as of two filters with one predicate, and so allow more merges.
inline constexpr int kFusionRounds = 2;
/// A merge copies both passes. So that a long chain is not copied once for each link, a pass takes in only this many
/// consumers before the passes so made merge with each other.
inline constexpr int kMaxConsumersInATurn = 6;
/// A pass that had no room for this many smaller ones is full, and no more siblings are tried.
inline constexpr int kMaxRefusals = 3;

/// What a kernel may grow to before it runs short of registers.
struct KernelBudget {
  int64_t stateBytes;
  int64_t stores;
  int64_t cost;
};

/// A merge that saves storage is worth far more than one that only shares a launch and perhaps some loads.
inline constexpr KernelBudget kSiblingBudget{160, 12, 1500};
inline constexpr KernelBudget kConsumerBudget{640, 512, 20000};

// Planning.

/// What any filter may allocate before it knows how many it keeps.
inline constexpr int64_t kSpeculativeBytes = int64_t{128} << 20;
/// One of stored items may have so much for each byte that it reads. Only a filter of bytes is likely to want more.
inline constexpr int64_t kSpeculativeBytesPerByte = 2;
/// Beside the work on this many items a wait is short, and so the host learns their count before it makes room.
inline constexpr int64_t kLongestUncounted = 1 << 22;
/// Each scalar that a kernel writes to the caller's memory takes one of its arguments.
inline constexpr int64_t kMostExportedScalars = 32;
/// One thread runs a pass of this length in less time than a launch takes.
inline constexpr int64_t kLongestInOneThread = 16;

// A thread's own memory.

/// Of local arrays. A GPU sets this much aside for each thread in any case.
inline constexpr int64_t kMostLocalBytes = 1024;
/// The items that a thread has room for where the host knows no length. Longer buffers go to the heap.
inline constexpr int64_t kGuessedRoom = 64;
/// The budget for all the threads of a kernel: the least, so much more for each byte that it reads, and the most.
inline constexpr int64_t kLeastThreadMemory = int64_t{32} << 20;
inline constexpr int64_t kThreadMemoryPerByte = 4;
inline constexpr int64_t kMostThreadMemory = int64_t{4} << 30;
/// The heap starts as this fraction of the budget.
inline constexpr int64_t kFirstHeapsPerBudget = 4;
/// Blocks that wait for their turn have rooms too, so there are only enough to even out the work.
inline constexpr int64_t kWavesWithRooms = 4;

}  // namespace pipec::tuning
