#include "compiler/check/intrinsics/Claims.h"

#include "compiler/check/eval/Call.h"
#include "compiler/check/eval/Convert.h"

namespace pipec::checker {
namespace {

ir::Value leafOf(Context& cx, const Value& value) { return flatten(settle(cx, value))[0]; }

uint32_t constantOf(Context& cx, const Value& value) {
  return static_cast<uint32_t>(cx.module.constantOf(leafOf(cx, value)).value());
}

ir::Region calling(Context& cx, const Value& function, const std::vector<ir::Type>& types) {
  const auto nested = cx.inside(Construct::Callback);
  return cx.builder.region(types, [&](const ir::Values& params) {
    Values arguments;
    for (const ir::Value param : params) arguments.push_back(cx.typed(param));
    return flatten(settle(cx, call(cx, function, arguments)));
  });
}

}  // namespace

Value claim(Context& cx, const Values& x) {
  ir::Claim node{leafOf(cx, x[0]), leafOf(cx, x[1]), constantOf(cx, x[2]), constantOf(cx, x[3]) != 0,
                 calling(cx, x[4], {ir::Type{Scalar::I64}})};
  if (x.size() > 5) node.same = {constantOf(cx, x[5]), calling(cx, x[6], {{Scalar::I64}, {Scalar::U64}})};
  const ir::Value none = cx.builder.integer(0);
  const ir::Values lengths{node.slots, node.same ? none : node.slots, node.places ? node.length : none};
  const ir::Values buffers = cx.builder.emit(std::move(node));
  if (!cx.guessing) cx.keyTables.insert(buffers[0]);
  Values arrays;
  for (const auto [length, buffer] : llvm::zip_equal(lengths, buffers))
    arrays.push_back(Array{Type::arrayOf(Type::of(cx.module.scalarOf(buffer))), length, {buffer}});
  return Fields{std::move(arrays)};
}

}  // namespace pipec::checker
