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
  Column column;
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

/// How many items one load can take of a line, if that is aligned.
int64_t widthOf(const Line& line, int64_t steps) {
  const int64_t extent = line.offsets.rbegin()->first - line.offsets.begin()->first + 1;
  const bool isRun = extent == steps && std::ssize(line.offsets) == steps;
  return isRun ? std::min(steps, Tuning::kWidestLoadBytes / bytesOf(line.start.item)) : 1;
}

/// Lines that can all be loaded as vectors, which share one test.
Values loadRuns(const Evaluator& scope, std::span<const Line> lines, int64_t steps) {
  Emitter& k = scope.emitter();
  Value areDense = k.boolean(true), misalignment = k.u32(0);
  for (const Line& line : lines) {
    if (!line.isDense) areDense = areDense & line.column.isDense();
    misalignment =
        misalignment | (line.start.address().to(Scalar::U32) & ((widthOf(line, steps) * bytesOf(line.start.item)) - 1));
  }
  const auto load = [&](bool asVectors) {
    Values items;
    for (const Line& line : lines) {
      if (!asVectors) llvm::append_range(items, loadSingly(scope, line, std::nullopt));
      for (int64_t i = 0; asVectors && i < steps; i += widthOf(line, steps))
        llvm::append_range(items, scope.loadAt(line.buffer, line.start + i, widthOf(line, steps)));
    }
    return items;
  };
  return k.choose(areDense & (misalignment == 0), [&] { return load(true); }, [&] { return load(false); });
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
  std::vector<Line> runs;
  std::vector<Place> inRuns;
  std::optional<Place> previous;
  Pointer start;
  for (const auto& [origin, offsets] : lines) {
    std::vector<Place> places;
    for (const auto& entry : offsets)
      places.push_back({origin.buffer, {origin.index.steps, origin.index.base + entry.first}});
    const Column column = scope.anyColumn(origin.buffer);
    const bool isDense = !column.stride || dense.has(origin.buffer);
    // Each address follows from the one before, so that the rows of a matrix need only its width in registers.
    const bool follows = previous && previous->buffer == origin.buffer && previous->index.steps == origin.index.steps;
    const Value distance = (follows ? places[0].index - previous->index : places[0].index).in(scope);
    start = scope.emitter().settled(column.after(follows ? start : column.items, distance, isDense));
    previous = places[0];
    const Line line{origin.buffer, column, isDense, start, offsets};
    if (!wanted && widthOf(line, steps) > 1) {
      runs.push_back(line);
      llvm::append_range(inRuns, places);
    } else {
      for (const auto [place, item] : llvm::zip_equal(places, loadSingly(scope, line, wanted))) fetched[place] = item;
    }
  }
  for (const auto [place, item] : llvm::zip_equal(inRuns, loadRuns(scope, runs, steps))) fetched[place] = item;
  return fetched;
}

}  // namespace pipec::codegen
