// What LLVM's vectoriser cannot do by itself, on a thread's own arrays.
#pragma once

#include "compiler/codegen/Emitter.h"

namespace pipec::codegen {

/// The arrays have a multiple of this many items. LLVM splits the vectors for processors with narrower ones.
constexpr int64_t kVectorItems = 16;

/// A table that starts at a cache line, with room for one more entry before that. It lasts for the whole kernel.
FieldArrays alignedTable(Emitter& k, const Values& like, int64_t count);

/// Room on the stack, until the kernel ends. Each page of a stack is touched when it is reserved, so a large table
/// should have no more room than this run needs.
Pointer sizedArray(Scalar item, Value count);

/// Copies `count` items that lie `step` apart. It also reads the gap after each, the last one's included.
void copyStrided(Pointer to, Pointer from, int64_t step, int64_t count);

/// Sets `to[row * pitch + column]` to `from[column * step + row]`.
void copyTurned(Pointer to, int64_t pitch, Pointer from, Value step, Value rows, Value columns);

/// Whether the processor has masks for items of every size, so that `loopUnderMask` is fast.
bool hasMasks();

/// From 0 up to `count`, in independent iterations that all run as vectors: a mask covers those past the end.
void loopUnderMask(Value count, const std::function<void(Value)>& body);

/// Whether `scanInPlace` takes items of this type.
bool scansAsVectors(Scalar type);

/// Replaces each item by `before` combined with the items up to it. Without `before`, each vector starts afresh. The
/// tree is Sklansky's, in which rounding cannot make a total fall.
void scanInPlace(Pointer items, int64_t count, ir::Op op, Value identity, std::optional<Value> before);

/// Moves the items whose flags are set to the front, in order, and gives their number.
Value packInPlace(Pointer items, Pointer flags, Operand count);

/// Lists the places of the flags that are set, as `u32`s, and gives their number.
Value listFlagged(Pointer list, Pointer flags, Value count);

/// Asks the cache for `count` items, which need not exist.
void prefetch(Pointer items, int64_t count);

/// The two may not overlap.
void copyItems(Pointer to, Pointer from, Value count);

}  // namespace pipec::codegen
