// Turns a script's associative operator, which may have no identity, into `Combine`s, which need one.
#pragma once

#include <optional>

#include "compiler/ir/Builder.h"

namespace pipec::ir {

/// The value that the operation ignores, if it has one.
std::optional<Word> identityOf(Op op, Scalar type);
/// The operation with an identity that gives a field of the result from that field of both operands, if any.
std::optional<Op> fieldOperator(const Module& module, const Region& op, size_t field);

/// Some items combined. Where there were none, `present` is either false, or true with an identity for values.
/// A total of floats may be wider than its items, until `resultOf` rounds it.
struct Partial {
  Value present;
  Values values;
};

struct Partials {
  Partial before, after, total;
};

/// Emits, in a pass's body, the running combination of `items` by `op`, a region from two lists of them to one. An
/// operator that works field by field with known identities becomes one `Combine` for each field. Any other carries a
/// flag, so that it only ever sees real items, and has the given algebra.
Partials combine(Builder& builder, const Values& items, const Region& op, Algebra algebra = Algebra::Associative);

/// For each field, the type in which these functions take items and `init`: the operator's, or `f32` for a total of 16
/// bits.
std::vector<Scalar> operandTypesOf(const Module& module, const Region& op);

/// For a `Combine` that `combine` gave a flag: the conditions that say that there are two real items to combine, in its
/// operator and in the pass's body. They hold at some position of any pass that has two. Otherwise none.
Values pairConditionsOf(const Module& module, const Stmt& stmt);

/// As `combine`, but starting again at each position where `isHead` holds, as it must at the first. Gives no total.
Partials combineRuns(Builder& builder, Value isHead, const Values& items, const Region& op);

/// `op(init, partial)`, or `init` if the partial holds nothing. `init` may be empty, for none.
Values resultOf(Builder& builder, const Values& init, const Partial& partial, const Region& op);

/// Emits, in a pass's body, the count of positions where the guard holds.
States count(Builder& builder, Value guard);
bool isCount(const Module& module, const Combine& combine);

/// Whether all that a pass does is reductions that are each settled by the first position to change them.
bool isDecisive(const Module& module, const Stmt& pass);

/// What `combine` makes for one field with this operation. `items` have the type of the state.
Combine usualCombine(Builder& builder, Op op, const SumFields& sums, Values items, Value guard);
/// The operation with which `usualCombine` gives this node, if any does.
std::optional<Op> usualOperator(const Module& module, const Combine& combine);

/// Emits, in a pass's body, the running combination of one item by an operation with an identity.
States combineBy(Builder& builder, Op op, Value item);
/// A region that does the operation on two scalars.
Region operatorOf(Builder& builder, Op op, Scalar type);

/// The operation, if the operator is a single one on a single field.
std::optional<Op> simpleOperator(const Module& module, const Combine& combine);
std::optional<Op> simpleOperator(const Module& module, const Accumulate& accumulate);

/// Slots that atomic instructions cannot update are kept in a table for each warp, which has at most this size.
/// One of over half that size leaves a GPU half the warps.
constexpr int64_t kMaxTableBytes = 16384;

/// Whether an atomic instruction does the operator, with a result that does not depend on timing.
bool isAtomic(const Module& module, const Accumulate& accumulate);

/// The most slots that `accumulate` may be given with this operator, if there is a limit. With `fastMath`, sums of
/// floats count as exact.
std::optional<int64_t> maxSlots(const Module& module, const Region& op, bool fastMath = false);

/// Where one position's items go.
struct Contribution {
  Value guard;
  Value index;
  Values items;
};

/// Emits passes that give each of `slots` slots `init` combined by `op` with the items that `contribute` sends it from
/// `length` positions, in order. Gives a column for each field. `op` is as for `combine`.
Values accumulate(Builder& builder, Value length, Value slots, const Values& init, const Region& op,
                  const std::function<Contribution(Value position)>& contribute, bool fastMath = false);

}  // namespace pipec::ir
