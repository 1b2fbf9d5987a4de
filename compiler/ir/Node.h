// The nodes of the IR, which is SSA with regions. Verifier.h says which of them each stage allows.
#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "compiler/ir/Boxed.h"
#include "compiler/ir/Extern.h"
#include "compiler/ir/Op.h"
#include "compiler/ir/Value.h"
#include "runtime/values/Overloaded.h"

namespace pipec::ir {

using rt::Overloaded;

struct Stmt;
using Block = std::vector<const Stmt*>;

/// Code with parameters. It may also use any value defined before it.
struct Region {
  Values params;
  Block body;
  Values results;
};

/// One leaf of an input, as `rt::leavesOf` numbers them.
struct Input {
  uint32_t input;
  uint32_t leaf;
  Type type;
  std::optional<int64_t> longest = {};  ///< Marks a length, and is the most that it can be.
};

/// Whether the caller gave an input that has a default.
struct Supplied {
  uint32_t input;
};

/// Hands scalars and buffers to the caller. An output without a name is printed.
struct Output {
  uint32_t output;
  Values leaves;
};

struct Compute {
  Op op;
  Scalar type;  ///< Of the result.
  Values operands;
};

/// An entry of one of the module's constant tables, or any entry for an index outside it.
struct Lookup {
  uint32_t table;
  Value index;
};

/// Fails the run where the condition is false. The code after it still runs, on values that no longer matter.
struct Check {
  Value condition;
  uint32_t site;
  Values values;  ///< For the message.
};

struct If {
  Value condition;
  Region then, otherwise;
  bool isScripts = false;  ///< The script spells it, so a run that is captured in a graph may have to take it.
};

/// Runs its body at least once. The body takes the state, and yields whether to go on and then the next state; the
/// results are the last state. The state holds scalars and buffers, for which views may stand until they are stored.
struct Loop {
  Values initial;
  Region body;
  bool bounded = false;  ///< It soon ends whatever it is given, so it may run where the script would not.
};

/// Views whose items at a position are what the body yields for it.
struct Map {
  Value length;
  Region body;
  bool once = false;  ///< The memory that it reads will not be read again soon.
};

/// An item of a view. Nothing checks the index.
struct At {
  Value view;
  Value index;
};

/// The rows of views, end to end. `lengths` is a view of their lengths. The results are the number of items, a view
/// of where each row starts and then of that number, and a view for each column. It stands outside any map or pass.
struct Flatten {
  Value rows;
  Value lengths;
  Values columns;
};

/// An item of a buffer, or an unspecified value for an index outside it: loads are always safe to run.
struct Load {
  Value buffer;
  Value index;
  bool once = false;
};

/// Means a loop over positions 0 to `length - 1`. Its body yields totals of `Combine`s and buffers of `Store`s and
/// `Accumulate`s, which stand directly in it; those values have no other use. It may also hand on the buffer of a
/// nested pass's `Store` that has `slots`: all positions then write to one buffer, each to items of its own.
struct Pass {
  /// Marks a nested pass that several threads run together. It has no folds, and no scans unless a `Team` runs
  /// it.
  struct Sharing {
    /// Where its positions lie among those of all its runs, by which threads divide the work. It follows from the
    /// enclosing pass's position by harmless code, and grows by about `length` from one to the next.
    Value start;

    bool operator==(const Sharing&) const = default;
  };

  /// Marks a top-level pass over rows in which each row has a team of threads. All of them run the row's scalar code,
  /// and they divide its shared passes among them. Those may stand in branches and loops, and keep their buffers in
  /// the team's memory, on the chip. There, a constant `into` is all zeros.
  struct Team {
    Value width;  ///< About how many positions a shared pass has.
    Value bytes;  ///< Enough for a row's buffers, each rounded up to `kBufferAlignment`.

    bool operator==(const Team&) const = default;
  };

  Value length;
  Region body;
  /// Without these, a top-level pass has a thread for each position, and a nested one is one thread's loop.
  std::optional<Sharing> sharing = {};
  std::optional<Team> team = {};
  /// Of a top-level filter: it may stop once it has kept so many items, and then give any count from that one up.
  Value enough = {};
};

/// How freely a `Combine` may regroup its items.
enum class Algebra : uint8_t {
  Sequential,   ///< Not at all. The state and the items may differ in type.
  Associative,  ///< Items keep their order, and the initial state is an identity.
  Commutative,  ///< In any order, though floats may round differently.
  Exact,        ///< In any order, with the same bits.
};

/// What a field of a running state holds of a total of floats. Sums.h gives the arithmetic.
enum class SumField : uint8_t {
  Head,    ///< Whether the total has started again, and so ignores all that precedes it.
  Single,  ///< A total of `f32` items, as an `f64`.
  Double,  ///< A total of `f64` items, rounded.
  Excess,  ///< What that rounding added to the field before.
};

using SumFields = llvm::SmallVector<SumField, 4>;

/// A running state: at each position where the guard holds, it becomes `op(state..., items...)`. The results are the
/// state before this position, the state after it, and the total. So this is a reduction, a scan or a fold,
/// according to its algebra and to which results are used. `initial` and `op` do not depend on the position.
struct Combine {
  Algebra algebra;
  Values initial;
  Values items;
  Value guard;
  Region op;
  /// Describes each field, if the state is one total of floats, perhaps after a `Head`. `initial` is then an identity,
  /// even in a fold.
  SumFields sums = {};
};

/// Writes an item where the guard holds, and results in the buffer. That is a copy of `into`, if there is one, and
/// writes outside it are dropped. Otherwise it is new, and unless it has `slots`, the index is the position or a count
/// of earlier positions.
struct Store {
  Value index;
  Value item;
  Value guard;
  Value into = {};
  bool pinned = false;  ///< The script asked for it, so fusion may not bypass it.
  Value slots = {};     ///< How many items the buffer has. Always given with `into`.
};

/// Where the guard holds, the slot at the index becomes `op(slot..., items...)`. Results in the buffers: copies of
/// `into`, which have `slots` items. Indices outside them are dropped. `identity` and `op` are as in a `Combine` that
/// is not sequential. Unless `isAtomic`, the slots must fit `kMaxTableBytes`.
struct Accumulate {
  Algebra algebra;
  Values into;
  Value slots;
  Values identity;
  Value index;
  Values items;
  Value guard;
  Region op;
};

/// Buffers with the first `length` items of the buffers `columns`, sorted stably. `order` can neither loop nor fail
/// if it gives a key.
struct Sort {
  enum class By : uint8_t {
    Key,         ///< `order` takes an item's fields, and yields one unsigned integer.
    Comparison,  ///< `order` takes two items' fields, and yields whether the first is less.
  };

  /// In place of `columns`: rows, of `length` items in all, which are each sorted apart and laid end to end. `order`
  /// takes the row's number as one more parameter. Such a sort stands outside any map or pass.
  struct Rows {
    Value count;
    Value longest;  ///< No row is longer.
    Region start;   ///< Takes a number from 0 to `count`, and yields how many items the rows before that one have.
    Region item;    ///< Takes a row's number and an index in the row, and yields the item's fields.
  };

  /// More buffers, for the items from `start` on. Both parts are in order already, so they are only merged, by
  /// comparison. Such a sort stands outside any map or pass too. It has one more result, a buffer of one `u64`, which
  /// is zero unless a part is not in order after all.
  struct Rest {
    Value start;
    Values columns;
  };

  By by;
  Value length;
  Values columns;
  Region order;
  std::optional<Rows> rows = {};
  /// Where the run fails if `order` contradicts itself so that items would be lost. None for an order that cannot.
  std::optional<uint32_t> site = {};
  std::optional<Rest> rest = {};

  /// A value for each field of an item, with that field's scalar type.
  const Values& fields() const { return rows ? rows->item.results : columns; }
};

/// Makes an open-addressed table of `slots` words, in which zero marks a free slot. Each of `length` positions goes
/// from its start to the first slot that is free or holds its key, and leaves there the least word of that key. Which
/// slot a key gets depends on timing, but not which slots are taken. If some position passes `reach` slots in vain, all
/// that is specified is that those are taken. One in a map or a pass may also give up, and then all its slots are
/// taken.
///
/// The results are the table; for each slot, one of its positions, if there is no `same`; and for each position, its
/// slot as a `u32`, if it `places` them. The others are empty.
struct Claim {
  /// For keys that no word can hold. The words of one key differ only in their `ownBits` low bits.
  struct Same {
    uint32_t ownBits;
    Region test;  ///< Takes a position and a word that agrees with its own in the other bits. Yields whether it has its
                  ///< key.
  };

  Value length;
  Value slots;
  uint32_t reach;
  bool places;
  Region entry;  ///< Takes a position, and yields its start and its word, a `u64` that is not zero.
  std::optional<Same> same = {};
  bool persists = false;  ///< A position that finds no slot does not affect those that start elsewhere.
};

/// Chooses between two ways for a row that give the same results. The condition says which is faster, but it may give
/// either answer, so that all rows can take one way.
struct Prefer {
  Value condition;
};

/// Whether the program is compiled for a GPU. It chooses between an `extern` and its body in Pipe.
struct OnGpu {};

/// Calls an `extern` function, whose results follow from its arguments alone. Once that has its code, both are the
/// 32-bit words of its assembly.
struct Call {
  ExternPtr callee;
  Values arguments;
  std::vector<Scalar> results;
};

/// Runs an `extern` kernel, with an argument for each parameter, as `Extern::Role` says. Results in a buffer for each
/// of its outputs. It stands outside any map or pass.
struct Launch {
  /// The most `shared` that is not a constant.
  static constexpr int64_t kMostVaryingBytes = 48 << 10;

  ExternPtr callee;
  Values grid, block;  ///< Three lengths each. Those of the block are constants.
  Value shared;        ///< Bytes of dynamic shared memory.
  bool fills = false;  ///< Whether it writes every item of its new outputs, which otherwise start as zeros.
  Values arguments;
  std::vector<Scalar> results;
};

/// How a value that may hold arrays passes from one part of a split script to another.
struct Carrier {
  rt::Type type;
  Region store;  ///< From the value's leaves to those of an output.
  Region load;   ///< From an input's leaves to those of the value.
};

/// An array of `(key, row)` in key order, whose leaves `Groups` names. It says what is wanted, and a pass chooses how.
/// `array` is the items' length and columns. The regions take it as parameters, or else use it directly.
struct GroupBy {
  /// How to join the groups of an array's chunks. With it, the regions must take the array as parameters.
  struct Chunked {
    Region merge;  ///< From two arrays of keys to their union, and two views of where its keys are in each, or -1.
    Carrier keys, items;
  };

  Values array;
  Region keys;    ///< Yields the columns of the items' keys.
  Region sorted;  ///< Yields the results, by a sort. That way serves for any keys and any use of the rows.
  Boxed<Chunked> chunked = {};
  /// Tries to give each key a slot by hashing, and yields what `passes/groups/HashedSlots.h` takes.
  std::optional<Region> hashed = {};
};

/// Some items of an array that may come in chunks, in their order and chosen by position alone. The results are like
/// `array`: a length, and columns.
struct Slice {
  Values array;
  Region count;  ///< How many are chosen from the first so many.
  Region index;  ///< Where the one with that number is.
};

/// A small value, which for an array that comes in chunks follows from those for the chunks.
struct Summary {
  Values array;
  Region compute;  ///< From an array.
  Region merge;    ///< From the values for two neighbouring stretches.
  Boxed<Carrier> carrier;
  bool isLeading = false;  ///< The value is an array that the first item decides, and is empty if there is none.
};

/// An array whose items are made from neighbouring items of `array`. If that comes in chunks, each hands the next a
/// *tail*: the items that are still needed. The results are a length, and columns.
struct Carry {
  Values array;
  /// From the tail, which is empty at first, a chunk, and whether that is the last; to some items, and the next tail.
  Region step;
  Boxed<Carrier> carrier;  ///< For the tail.
};

/// A test of `--debug`. It is no part of the script's meaning, so a plain copy leaves it out.
struct DebugTest {
  Region code;
};

using Node = std::variant<Input, Supplied, Output, Compute, Lookup, Check, If, Loop, Map, At, Flatten, Load, Pass,
                          Combine, Store, Accumulate, Sort, Claim, Prefer, OnGpu, Call, Launch, GroupBy, Slice, Summary,
                          Carry, DebugTest>;

/// What any node consists of, for code that treats all alike.
struct Parts {
  llvm::SmallVector<Value*, 8> operands;
  llvm::SmallVector<Region*, 3> regions;
  llvm::SmallVector<uint64_t, 8> attributes;
};

Parts partsOf(Node& node);

/// Of the kind of node, as the IR's text spells it.
std::string_view nameOf(const Node& node);
/// A node of the kind with that name, whose fields are yet to be filled in.
std::optional<Node> nodeNamed(std::string_view name);

/// The guard of a node that stands directly in a pass and acts at each position; null for any other node.
Value* guardOf(Node& node);

/// What running a statement may involve, at any depth.
struct Effects {
  bool fails = false;
  bool loops = false;   ///< Perhaps for ever.
  bool passes = false;  ///< Or any other sweep.
  bool outputs = false;
  bool loads = false;

  /// Whether it is harmless to run where the script would not.
  bool speculatable() const { return !fails && !loops && !passes && !outputs; }
  Effects& operator|=(const Effects& other);
};

/// The line of the script that a statement comes from, as an index into the module's list. Zero is none.
struct Origin {
  uint32_t index = 0;
};

/// A node with its results, and facts derived from it. Statements never change; passes build new ones.
struct Stmt {
  Node node;
  Values results;
  Origin origin;
  Values operands;
  llvm::SmallVector<const Region*, 2> regions;
  Values inputs;            ///< Sorted: the operands and all that its regions capture, constants aside.
  bool positional = false;  ///< Whether `guardOf` finds a guard.
  Effects effects;
  int64_t cost = 0;  ///< Roughly, instructions of code.

  template <class T>
  const T* as() const {
    return std::get_if<T>(&node);
  }
  template <class T>
  bool is() const {
    return std::holds_alternative<T>(node);
  }
};

/// The three groups of a `Combine`'s results.
struct States {
  Values before, after, total;
};

States statesOf(const Values& results);

/// The results of a `GroupBy`, or values that stand for them.
struct Groups {
  Value count;
  Values keys;
  Value lengths;
  Values rows;  ///< One for each column of the items.

  Values leaves() const { return join(join({count}, keys), join({lengths}, rows)); }
};

Groups groupsOf(const GroupBy& node, const Values& results);

/// Whether it is a pass, a sort, a claim or a launch: at top level, those have kernels, whose threads run their
/// regions.
bool isSweep(const Stmt& stmt);

/// Whether it is a `Slice`, a `Summary`, a `Carry` or a chunked `GroupBy`, which only a script that is being split has.
bool isChunkedStage(const Stmt& stmt);

/// Whether it is there for its results alone, though it may hold checks: they count only if a result is used.
bool onlyComputes(const Stmt& stmt);

/// The number of the input that an `Input` or a `Supplied` reads.
std::optional<uint32_t> inputOf(const Stmt& stmt);

/// The buffer that a result of a `Store` or an `Accumulate` starts as a copy of, if any.
Value intoOf(const Stmt& stmt, size_t result);

Effects effectsOf(const Block& block);
int64_t costOf(const Block& block);

/// Calls `visit` on each statement at any depth, outer ones first.
void walk(const Block& block, const std::function<void(const Stmt&)>& visit);

/// Whether there is such a node at any depth.
template <class T>
bool holds(const Block& block) {
  bool found = false;
  walk(block, [&](const Stmt& stmt) { found |= stmt.is<T>(); });
  return found;
}

/// What the region uses, at any depth, that it does not define itself. Constants may be among them.
Values capturedBy(const Region& region);

}  // namespace pipec::ir
