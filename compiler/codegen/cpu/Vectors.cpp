#include "compiler/codegen/cpu/Vectors.h"

#include <llvm/TargetParser/Host.h>

#include <algorithm>

#include "compiler/codegen/Lowering.h"

namespace pipec::codegen {
namespace {

constexpr int64_t kWidestVectorBytes = 64;

/// Arithmetic takes it as it takes one item.
Value loadVector(Pointer from, int64_t width = kVectorItems) {
  auto* type = llvm::FixedVectorType::get(memoryType(*from.k, from.item), width);
  return {from.k, builderOf(*from.k).CreateAlignedLoad(type, from.raw, llvm::Align(bytesOf(from.item))), from.item};
}

void storeVector(Pointer to, llvm::Value* vector) {
  builderOf(*to.k).CreateAlignedStore(vector, to.raw, llvm::Align(bytesOf(to.item)));
}

Value splat(Value item) { return {item.k, builderOf(item).CreateVectorSplat(kVectorItems, item.raw), item.type}; }

/// Item i is item `source(i)` of the two vectors end to end.
Value shuffle(Value first, Value second, const std::function<int(int)>& source) {
  llvm::SmallVector<int, kVectorItems> sources;
  for (int i = 0; i < kVectorItems; ++i) sources.push_back(source(i));
  return {first.k, builderOf(first).CreateShuffleVector(first.raw, second.raw, sources), first.type};
}

Value packItem(Pointer to, Pointer item, Pointer flag) {
  Emitter& k = *to.k;
  k.store(to, k.load(item));
  return k.load(flag.as(Scalar::U8)).to(Scalar::I64);
}

Value packVector(Pointer to, Pointer items, Pointer flags, int64_t width) {
  llvm::IRBuilder<>& b = builderOf(*to.k);
  llvm::Value* run = loadVector(items, width).raw;
  llvm::Value* mask = b.CreateIsNotNull(loadVector(flags, width).raw);
  storeVector(to, b.CreateIntrinsic(llvm::Intrinsic::experimental_vector_compress, {run->getType()},
                                    {run, mask, llvm::PoisonValue::get(run->getType())}));
  return popcount({to.k, b.CreateZExt(b.CreateBitCast(mask, b.getIntNTy(width)), b.getInt64Ty()), Scalar::I64});
}

}  // namespace

FieldArrays alignedTable(Emitter& k, const Values& like, int64_t count) {
  FieldArrays table;
  for (const Value field : like) {
    const int64_t lead = kWidestVectorBytes / bytesOf(field.type);
    const Pointer room = k.localArray(field.type, lead + count);
    auto* allocation = llvm::cast<llvm::AllocaInst>(room.raw);
    allocation->setAlignment(llvm::Align(kWidestVectorBytes));
    const llvm::IRBuilderBase::InsertPointGuard guard(builderOf(k));
    builderOf(k).SetInsertPoint(allocation->getParent(), std::next(allocation->getIterator()));
    table.fields.push_back(room + lead);
  }
  return table;
}

Pointer sizedArray(Scalar item, Value count) {
  return {count.k, builderOf(count).CreateAlloca(memoryType(*count.k, item), count.raw), item};
}

void copyStrided(Pointer to, Pointer from, int64_t step, int64_t count) {
  Emitter& k = *to.k;
  k.loop(k.i64(0), count, kVectorItems, [&](Value first) {
    const Value all = loadVector(from + (first * step), kVectorItems * step);
    storeVector(to + first, shuffle(all, all, [&](int i) { return i * static_cast<int>(step); }).raw);
  });
}

void copyTurned(Pointer to, int64_t pitch, Pointer from, Value step, Value rows, Value columns) {
  Emitter& k = *to.k;
  const auto sourceOf = [&](Value row, Value column) { return from + ((column * step) + row); };
  const auto turnSquare = [&](Value row, Value column) {
    Values square;
    for (int i = 0; i < kVectorItems; ++i) square.push_back(loadVector(sourceOf(row, column + i)));
    // Each round interleaves the first half of the vectors with the second.
    for (int round = 1; round < kVectorItems; round *= 2) {
      Values next;
      for (int i = 0; i < kVectorItems; ++i) {
        next.push_back(shuffle(square[i / 2], square[(i + kVectorItems) / 2], [&](int item) {
          return static_cast<int>((item % 2 * kVectorItems) + (i % 2 * kVectorItems / 2) + (item / 2));
        }));
      }
      square = std::move(next);
    }
    for (int i = 0; i < kVectorItems; ++i) storeVector(to + (((row + i) * pitch) + column), square[i].raw);
  };
  // The last squares move inwards to be whole.
  const auto bySquares = [&] {
    k.loop(k.i64(0), columns, kVectorItems, [&](Value column) {
      k.loop(k.i64(0), rows, kVectorItems,
             [&](Value row) { turnSquare(min(row, rows - kVectorItems), min(column, columns - kVectorItems)); });
    });
  };
  k.branch(min(rows, columns) >= kVectorItems, bySquares, [&] {
    plainLoop(rows, [&](Value row) {
      plainLoop(columns, [&](Value column) { k.store(to + ((row * pitch) + column), k.load(sourceOf(row, column))); });
    });
  });
}

bool hasMasks() {
  static const bool has = llvm::sys::getHostCPUFeatures().lookup("avx512vl");
  return has;
}

void loopUnderMask(Value count, const std::function<void(Value)>& body) {
  llvm::IRBuilder<>& b = builderOf(count);
  const LoopHint hints[] = {{"llvm.loop.vectorize.predicate.enable", b.getTrue()},
                            {"llvm.loop.vectorize.width", b.getInt32(kVectorItems)},
                            {"llvm.loop.interleave.count", b.getInt32(1)},
                            {"llvm.loop.unroll.disable"}};
  hintedLoop(count, body, Iterations::Independent, hints);
}

bool scansAsVectors(Scalar type) { return type != Scalar::Bool && type != Scalar::F16 && type != Scalar::BF16; }

void scanInPlace(Pointer items, int64_t count, ir::Op op, Value identity, std::optional<Value> before) {
  Emitter& k = *items.k;
  llvm::IRBuilder<>& b = builderOf(k);
  const Var carry(before.value_or(identity));
  k.loop(k.i64(0), count, kVectorItems, [&](Value first) {
    Value run = loadVector(items + first);
    for (int distance = 1; distance < kVectorItems; distance *= 2) {
      const Value left = shuffle(splat(identity), run,
                                 [&](int i) { return (i & distance) == 0 ? 0 : kVectorItems + (i & -distance) - 1; });
      run = compute(op, items.item, {left, run});
    }
    if (before) run = compute(op, items.item, {splat(carry.get()), run});
    storeVector(items + first, run.raw);
    carry.set({&k, b.CreateExtractElement(run.raw, kVectorItems - 1), items.item});
  });
}

Value packInPlace(Pointer items, Pointer flags, Operand count) {
  Emitter& k = *items.k;
  // LLVM splits a vector that is too wide for the instruction into a store with the wrong alignment.
  const int64_t width = hasMasks() ? std::min(kVectorItems, kWidestVectorBytes / bytesOf(items.item)) : 1;
  const Var kept(k.i64(0));
  k.loop(k.i64(0), count, width, [&](Value first) {
    // What is not kept lands only on items that have been read.
    const Pointer to = items + kept.get();
    kept.set(kept.get() + (width == 1 ? packItem(to, items + first, flags + first)
                                      : packVector(to, items + first, flags + first, width)));
  });
  return kept.get();
}

Value listFlagged(Pointer list, Pointer flags, Value count) {
  Emitter& k = *list.k;
  const auto number = [&](Value place) { k.store(list + place, place.to(Scalar::U32)); };
  k.loop(k.i64(0), count, 1, number, Iterations::Independent);
  return packInPlace(list, flags, count);
}

void prefetch(Pointer items, int64_t count) {
  llvm::IRBuilder<>& b = builderOf(*items.k);
  constexpr int kToRead = 0, kIntoEveryCache = 3, kData = 1;
  items.k->loop(items.k->i64(0), count, kWidestVectorBytes / bytesOf(items.item), [&](Value first) {
    b.CreateIntrinsic(llvm::Intrinsic::prefetch, {b.getPtrTy()},
                      {(items + first).raw, b.getInt32(kToRead), b.getInt32(kIntoEveryCache), b.getInt32(kData)});
  });
}

void copyItems(Pointer to, Pointer from, Value count) {
  builderOf(count).CreateMemCpy(to.raw, {}, from.raw, {}, (count * bytesOf(from.item)).raw);
}

}  // namespace pipec::codegen
