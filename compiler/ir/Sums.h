// Totals of floats that do not drift, however many items they have.
//
// The running state is wider than the items. That of `f32` or 16-bit items is an `f64`. That of `f64` items is a
// rounded total and its excess over the true one, as in Kahan's summation. So any code may group the items as it likes.
//
// Wide arithmetic is slow, so code generators add a few items at a time in the *narrow* form of the state, which has
// `f32` for each `Single` and no `Excess`. The language's bound allows 16 roundings to `f32` on the way from an item to
// a result. A kernel may spend 14, which leaves one for a product and one for `init`.
#pragma once

#include "compiler/ir/Builder.h"

namespace pipec::ir {

/// The fields of the state that totals items of this type.
SumFields sumFieldsFor(Scalar item);

/// The type in which such items are added: that of the narrow state.
inline Scalar summandType(Scalar item) { return item == Scalar::F64 ? item : Scalar::F32; }

/// Emits the sum of the wide states of one total. It never falls as the right one's first field rises, and depends on
/// no other field of that.
Values addSums(Builder& builder, const Values& left, const Values& right);

/// Between the two forms of a state. With no `sums`, they are the same.
Values narrowed(Builder& builder, const SumFields& sums, const Values& wide);
Values widened(Builder& builder, const SumFields& sums, const Values& narrow);
std::vector<Scalar> narrowTypesOf(const Module& module, const Combine& combine);

}  // namespace pipec::ir
