#include "compiler/split/Context.h"

#include <algorithm>

#include "compiler/split/Obstacle.h"

namespace pipec::split {

using namespace ir;

bool Spaces::anyChunked(std::span<const Value> values) const {
  return std::ranges::any_of(values, [&](Value value) { return isChunked(value); });
}

Space Context::spaceOf(Value length) const {
  const Space* space = factIn(spaces.ofLength, length);
  if (!space) space = factIn(spaces.ofEqualLength, length);
  if (!space) refuse(kNeedsAll);
  return *space;
}

Values Context::columnsIn(const Space& space, std::span<const Value> columns) {
  Values parts;
  for (const Value column : columns) {
    const Cut* cut = factIn(spaces.columns, column);
    if (cut && *cut != space.cut) refuse(kGathers);
    const auto item = [&](Value position) {
      return Values{builder.at(scope.mapped(column), builder.compute(Op::Add, {position, space.base}))};
    };
    parts.push_back(cut ? scope.mapped(column) : builder.map(space.length, item)[0]);
  }
  return parts;
}

void Context::refuse(const char* reason) const { throw Obstacle(builder.module().origin, reason); }

}  // namespace pipec::split
