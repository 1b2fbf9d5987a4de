#include "compiler/codegen/Fetch.h"

#include <algorithm>
#include <utility>

#include "compiler/codegen/Tuning.h"

namespace pipec::codegen {
namespace {

/// The first step that needs each of some places, by their constant offsets from one.
using Offsets = std::map<int64_t, int64_t>;

/// Places that need only one address.
struct Line {
  ir::Value buffer;
  const Column& column;
  bool isDense;
  Pointer start;  ///< Of its lowest offset.
  const Offsets& offsets;
};

Values loadSingly(const Evaluator& scope, const Line& line, std::optional<Value> wanted) {
  Emitter& k = scope.emitter();
  Values items;
  Pointer from = line.start;
  int64_t reached = line.offsets.begin()->first;
  for (const auto [offset, step] : line.offsets) {
    from = line.column.after(from, k.i64(offset - std::exchange(reached, offset)), line.isDense);
    if (!line.isDense) from = k.settled(from);
    items.push_back(k.choose(
        wanted && step > 0 ? *wanted > step : k.boolean(true), [&] { return scope.loadAt(line.buffer, from, 1); },
        [&] { return Values{k.constant(from.item, 0)}; })[0]);
  }
  return items;
}

Values loadLine(const Evaluator& scope, const Line& line, int64_t steps, std::optional<Value> wanted) {
  Emitter& k = scope.emitter();
  const int64_t bytes = bytesOf(line.start.item), width = std::min(steps, Tuning::kWidestLoadBytes / bytes);
  const int64_t extent = line.offsets.rbegin()->first - line.offsets.begin()->first + 1;
  if (wanted || width == 1 || extent != steps || std::ssize(line.offsets) != steps)
    return loadSingly(scope, line, wanted);
  const auto loadVectors = [&] {
    Values items;
    for (int64_t i = 0; i < steps; i += width)
      llvm::append_range(items, scope.loadAt(line.buffer, line.start + i, width));
    return items;
  };
  const Value fits = line.column.isDense() & ((line.start.address() & ((width * bytes) - 1)) == 0);
  return k.choose(fits, loadVectors, [&] { return loadSingly(scope, line, wanted); });
}

}  // namespace

std::map<Place, Value> fetch(const Evaluator& scope, const Needs& needs, const ir::ValueSet& dense, int64_t steps,
                             std::optional<Value> wanted) {
  std::map<Place, Offsets> lines;
  for (const auto& [place, step] : needs) {
    const auto& [axes, base] = place.index;
    lines[{place.buffer, {axes, base.withoutConstant()}}][base.constantTerm()] = step;
  }
  std::map<Place, Value> fetched;
  std::optional<Place> previous;
  Pointer start;
  for (const auto& [line, offsets] : lines) {
    const auto placeAt = [&](int64_t offset) {
      return Place{line.buffer, {line.index.steps, line.index.base + offset}};
    };
    const Column column = scope.anyColumn(line.buffer);
    const Place first = placeAt(offsets.begin()->first);
    const bool isDense = !column.stride || dense.has(line.buffer);
    // Each address follows from the one before, so that the rows of a matrix need only its width in registers.
    const bool follows = previous && previous->buffer == line.buffer && previous->index.steps == line.index.steps;
    const Value distance = (follows ? first.index - previous->index : first.index).in(scope);
    start = scope.emitter().settled(column.after(follows ? start : column.items, distance, isDense));
    const Values items = loadLine(scope, {line.buffer, column, isDense, start, offsets}, steps, wanted);
    for (const auto [entry, item] : llvm::zip_equal(offsets, items)) fetched[placeAt(entry.first)] = item;
    previous = first;
  }
  return fetched;
}

}  // namespace pipec::codegen
