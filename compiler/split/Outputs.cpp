#include "compiler/split/Outputs.h"

#include "compiler/split/Obstacle.h"
#include "compiler/split/Types.h"

namespace pipec::split {

using namespace ir;

void emitStreamed(Context& cx, const Output& output) {
  const Module::Port& port = cx.builder.module().outputs[output.output];
  if (port.name.empty()) cx.refuse(kPrints);
  const std::span<const Value> old = output.leaves;
  Values leaves = cx.scope.mapped(output.leaves);
  for (const auto& [array, length, end] : membersOf(port.type)) {
    if (!cx.spaces.anyChunked(old.subspan(length, end - length))) cx.refuse(kMixedOutput);
    const Space space = cx.spaceOf(old[length]);
    leaves[length] = space.length;
    for (const Member& field : membersOf(array.parts[0], length + 1)) {
      // Rows were stored anew, but a column of scalars may still be a small input itself.
      if (field.type.kind != rt::Type::Kind::Scalar) continue;
      leaves[field.first] = cx.builder.materialize(cx.columnsIn(space, old.subspan(field.first, 1)), space.length)[0];
    }
  }
  cx.state.streamOutput(output.output);
  cx.builder.emit(Output{output.output, std::move(leaves)});
}

}  // namespace pipec::split
