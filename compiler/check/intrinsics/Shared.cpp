#include "compiler/check/intrinsics/Shared.h"

#include "compiler/check/eval/Arrays.h"
#include "compiler/check/eval/Call.h"
#include "compiler/ir/Tuning.h"

namespace pipec::checker {
namespace {

size_t depthOf(const Context& cx, const Array& array) { return cx.builder.invariantDepthOf(flatten(array)); }

}  // namespace

bool isShared(const Context& cx, const Array& array) {
  return cx.place.nesting == Nesting::TopLevel || depthOf(cx, array) <= cx.topLevelDepth;
}

bool isReused(const Context& cx, const Array& array) {
  return isShared(cx, array) && depthOf(cx, array) < cx.builder.depth();
}

bool isStoredData(const Context& cx, const Array& array) {
  const Reading reading = readingOf(cx, array);
  return reading.isHarmless && (reading.loads || cx.module.boundsOf(array.length).most <= tuning::kLongestSpeltOut);
}

Value computeOnce(Context& cx, const Array& array, const Value& function) {
  if (!isReused(cx, array)) return call(cx, function, {array});
  const size_t depth = depthOf(cx, array);
  const llvm::SaveAndRestore nesting(cx.place.nesting, Nesting::TopLevel);
  const llvm::SaveAndRestore topLevel(cx.topLevelDepth);
  Value result;
  cx.builder.outside(depth, [&] { result = call(cx, function, {array}); });
  return result;
}

}  // namespace pipec::checker
