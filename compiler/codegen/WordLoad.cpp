#include "compiler/codegen/WordLoad.h"

#include "compiler/codegen/Lowering.h"
#include "compiler/ir/Linear.h"

namespace pipec::codegen {
namespace {

constexpr int64_t kBytes = sizeof(Word);

/// The load that the value is, as byte `number` of a word.
const ir::Load* byteOf(const ir::Module& module, ir::Value value, int64_t number) {
  if (number > 0) {
    const ir::Values* shift = module.operandsOf(value, ir::Op::Shl);
    if (!shift || module.constantOf((*shift)[1]) != 8 * number) return nullptr;
    value = shift->front();
  }
  const ir::Values* cast = module.operandsOf(value, ir::Op::Cast);
  return cast && module.scalarOf(cast->front()) == Scalar::U8 ? module.definedBy<ir::Load>(cast->front()) : nullptr;
}

/// The load of the last byte, if this is an `or` of that byte and the seven before it.
const ir::Load* lastByteOf(const ir::Module& module, const ir::Compute& node) {
  if (node.op != ir::Op::Or || node.type != Scalar::U64) return nullptr;
  const ir::Values& operands = node.operands;
  const ir::Load* last = byteOf(module, operands[1], kBytes - 1);
  if (!last) return nullptr;
  const auto indexOf = [&](const ir::Load& load) {
    return ir::linearize(module, load.index, [](ir::Value) { return true; });
  };
  const ir::Linear end = indexOf(*last);
  ir::Value rest = operands[0];
  for (int64_t number = kBytes - 2; number >= 0; --number) {
    const ir::Values* parts = number > 0 ? module.operandsOf(rest, ir::Op::Or) : nullptr;
    if (number > 0 && !parts) return nullptr;
    const ir::Load* load = byteOf(module, parts ? (*parts)[1] : rest, number);
    if (!load || load->buffer != last->buffer) return nullptr;
    const ir::Linear index = indexOf(*load);
    const auto distance = static_cast<Word>(end.constant) - static_cast<Word>(index.constant);
    if (index.factors != end.factors || distance != static_cast<Word>(kBytes - 1 - number)) return nullptr;
    if (parts) rest = parts->front();
  }
  return last;
}

void loadByBytes(const Evaluator& scope, ir::Value buffer, Value first, const Var& word) {
  plainLoop(scope.emitter().i64(kBytes), [&](Value number) {
    word.set((word.get() >> 8) | (scope.load(buffer, first + number).to(Scalar::U64) << (8 * (kBytes - 1))));
  });
}

/// Two aligned words hold the bytes, unless they lie at an end of the buffer or the buffer has a stride.
Value loadAligned(const Evaluator& scope, ir::Value buffer, Value first) {
  Emitter& k = scope.emitter();
  const Column& column = scope.column(buffer);
  const Value skipped = (column.items.address().as(Scalar::I64) + first) & (kBytes - 1);
  const Value aligned = first - skipped;
  const Value isInside = column.isDense() & isWithin(aligned, max(column.capacity - ((2 * kBytes) - 1), 0));
  const Var word(k.constant(Scalar::U64, 0));
  const auto byWords = [&] {
    const Pointer words = (column.items + aligned).as(Scalar::U64);
    const Value low = scope.loadAt(buffer, words, 1)[0];
    const Value high = scope.loadAt(buffer, words + 1, 1)[0];
    const Value shift = (skipped * 8).as(Scalar::U64);
    word.set((low >> shift) | ((high << 1) << (shift ^ 63)));
  };
  k.branch(isInside, byWords, [&] { loadByBytes(scope, buffer, first, word); });
  return word.get();
}

Value loadUnaligned(const Evaluator& scope, ir::Value buffer, Value first) {
  Emitter& k = scope.emitter();
  const Column& column = scope.column(buffer);
  const Value starts = select(column.isDense(), max(column.capacity - (kBytes - 1), 0), 0);
  const Var word(k.constant(Scalar::U64, 0));
  const auto atOnce = [&] {
    llvm::IRBuilder<>& builder = builderOf(k);
    llvm::Value* loaded = builder.CreateAlignedLoad(builder.getInt64Ty(), (column.items + first).raw, llvm::Align(1));
    word.set({&k, builder.CreateFreeze(loaded), Scalar::U64});
  };
  k.rarely(!isWithin(first, starts), [&] { loadByBytes(scope, buffer, first, word); }, atOnce);
  return word.get();
}

}  // namespace

bool isWordLoad(const ir::Module& module, const ir::Compute& node) { return lastByteOf(module, node) != nullptr; }

std::optional<Value> asWordLoad(const Evaluator& scope, const ir::Compute& node) {
  const ir::Load* last = lastByteOf(scope.module(), node);
  if (!last || scope.isOwn(last->buffer) || !scope.knows(last->index)) return std::nullopt;
  const auto load = scope.emitter().loadsUnaligned() ? loadUnaligned : loadAligned;
  return load(scope, last->buffer, scope[last->index] - (kBytes - 1));
}

}  // namespace pipec::codegen
