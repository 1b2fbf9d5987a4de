// The IR: SSA with regions. Tuples and records are gone by now, so a value is one scalar or one column of an array,
// and an array's length is a separate value.
#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "compiler/ir/Op.h"
#include "runtime/values/Overloaded.h"
#include "runtime/values/Type.h"

namespace pipec::ir {

using rt::Overloaded;

/// A scalar, a buffer (a column in memory), or a view (a column, or rows of them, computed where it is read).
struct Type {
  Scalar scalar = Scalar::Bool;
  uint8_t rank = 0;
  bool stored = false;

  static Type buffer(Scalar item) { return {item, 1, true}; }
  bool isScalar() const { return rank == 0; }
  bool isView() const { return rank > 0 && !stored; }
  auto operator<=>(const Type&) const = default;
};

std::string toString(Type type);

struct Value {
  uint32_t id = 0;

  explicit operator bool() const { return id != 0; }
  auto operator<=>(const Value&) const = default;
};

/// Most lists are short, and allocating them would take a third of the compiler's time.
using Values = llvm::SmallVector<Value, 4>;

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
  /// In place of a leaf: whether the caller supplied the input, which says that it has a default.
  static constexpr uint32_t kSupplied = UINT32_MAX;

  uint32_t input;
  uint32_t leaf;
  Type type;
  std::optional<int64_t> longest = {};  ///< Marks a length, and is the most that it can be.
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
};

/// Runs its body at least once. The body takes the state, and yields whether to go on and then the next state; the
/// results are the last state. The state holds scalars and, outside any map or pass, buffers.
struct Loop {
  Values initial;
  Region body;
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
  Value length;
  Region body;
  /// Marks a nested pass as shared among threads. It follows from the enclosing pass's position by harmless code, and
  /// grows by at least `length` from one to the next. A shared pass has no scans, folds or `Accumulate`s.
  Value start = {};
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
  /// comparison. Such a sort stands outside any map or pass too.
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

using Node = std::variant<Input, Output, Compute, Lookup, Check, If, Loop, Map, At, Flatten, Load, Pass, Combine, Store,
                          Accumulate, Sort>;

/// What any node consists of, for code that treats all alike.
struct Parts {
  llvm::SmallVector<Value*, 8> operands;
  llvm::SmallVector<Region*, 3> regions;
  llvm::SmallVector<uint64_t, 8> attributes;
};

Parts partsOf(Node& node);

/// The guard of a node that stands directly in a pass and acts at each position; null for any other node.
Value* guardOf(Node& node);

/// What running a statement may involve, at any depth.
struct Effects {
  bool fails = false;
  bool loops = false;   ///< Perhaps for ever.
  bool passes = false;  ///< Or sorts.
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

/// The buffer that a result of a `Store` or an `Accumulate` starts as a copy of, if any.
Value intoOf(const Stmt& stmt, size_t result);

Effects effectsOf(const Block& block);
int64_t costOf(const Block& block);

/// Calls `visit` on each statement at any depth, outer ones first.
void walk(const Block& block, const std::function<void(const Stmt&)>& visit);

Values join(Values first, const Values& second);

}  // namespace pipec::ir

template <>
struct std::hash<pipec::ir::Value> {
  size_t operator()(pipec::ir::Value value) const noexcept { return value.id; }
};
