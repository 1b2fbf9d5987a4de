// The stages that run over a whole array, each as one IR pass: reductions, scans, folds and filters.
#pragma once

#include "compiler/check/intrinsics/Combiner.h"

namespace pipec::checker {

/// Which of a sweep's running values it gives: the last, or an array of those after or before each item.
enum class Yield : uint8_t { Total, Inclusive, Exclusive };

/// Combines the items with a script's associative operator. Without `init`, the combination of no items is the
/// operator's identity if the IR knows one, and otherwise unspecified.
Value sweep(Context& cx, const Combiner& combiner, Yield yield);

/// Scans each run by itself. `heads` says of each item whether it starts a run, as the first must.
Value scanRuns(Context& cx, const Combiner& combiner, const Array& heads, Yield yield);

/// Reduces with an operator of the library's, which has that identity and algebra.
Value reduceMonoid(Context& cx, const Array& items, const Value& op, const Value& identity, ir::Algebra algebra);

Value fold(Context& cx, const Array& items, const Value& init, const Value& step, Yield yield);

/// The items, which hold no array, for which `keep(position, item)` is true.
Value filter(Context& cx, const Array& items, const Value& keep);

}  // namespace pipec::checker
