#include "compiler/codegen/gpu/Span.h"

#include <algorithm>
#include <numeric>

namespace pipec::codegen {
namespace {

constexpr int64_t kVectorBytes = 16;

/// A run reads a stream as aligned vectors of `width` items. These are their offsets from the run's first index.
struct Vectors {
  Vectors(const Evaluator& scope, const Stream& stream, int run)
      : width(std::gcd(stream.step * run, kVectorBytes / bytesOf(scope.module().scalarOf(stream.buffer)))),
        lowest(startOf(stream.lowestOffset() + std::min<int64_t>(0, stream.step * (run - 1)))),
        highest(startOf(stream.highestOffset() + std::max<int64_t>(0, stream.step * (run - 1))) + width - 1) {}

  int64_t startOf(int64_t offset) const { return offset & -width; }

  int64_t width, lowest, highest;
};

Access accessOf(const Stream& stream) { return stream.once ? Access::Once : Access::Constant; }

}  // namespace

Value isInterior(const Prologue& prologue, const Schedule& schedule, Value start) {
  const Evaluator& scope = prologue.scope;
  if (!schedule.specialised) return scope.emitter().boolean(false);
  Value interior = start + schedule.spanItems() <= schedule.interior.end(scope, prologue.length);
  for (const Stream& stream : schedule.interior.streams) {
    const Vectors vectors(scope, stream, schedule.run);
    const Pointer origin = scope.column(stream.buffer).items + stream.indexAt(scope, scope.emitter().i64(0));
    const Value aligned = origin.address() % (vectors.width * bytesOf(origin.item)) == 0;
    const Value lastRun = start + (schedule.spanItems() - schedule.run);
    interior = interior & aligned & stream.holds(scope, start, lastRun, vectors.lowest, vectors.highest);
  }
  return interior;
}

Span::Span(GpuEmitter& k, const Prologue& prologue, const Schedule& schedule, Value start, int rows, Value interior)
    : k_(k),
      scope_(prologue.scope),
      schedule_(schedule),
      first_(start + (k.lane() * schedule.run).to(Scalar::I64)),
      rows_(rows),
      interior_(interior) {
  const bool allActive = knownTruth(interior) == true;
  const Value remaining = max(min(prologue.length - first_, schedule.spanItems()), 0).to(Scalar::I32);
  for (int row = 0; row < rows; ++row) {
    for (int i = 0; i < schedule.run; ++i) {
      const int offset = (row * kWarpSize * schedule.run) + i;
      Item& item = items_.emplace_back(Item{scope_.inner(), allActive ? interior : remaining > offset});
      item.values.bind(schedule.body.params[0], first_ + offset);
      if (allActive) schedule.interior.assumeGuards(item.values);
    }
  }
  const auto loadAll = [&](Values (Span::*load)(const Stream&) const) {
    Values values;
    for (const Stream& stream : schedule.interior.streams) values = join(values, (this->*load)(stream));
    return values;
  };
  const Values loaded =
      k.choose(interior, [&] { return loadAll(&Span::loadRuns); }, [&] { return loadAll(&Span::loadItems); });
  auto next = loaded.begin();
  for (const Stream& stream : schedule.interior.streams) {
    for (Item& item : items_) {
      for (const auto& load : stream.resultsByOffset) item.values.bind(load.second, *next++);
    }
  }
}

Value Span::runStart(int row) const { return first_ + (int64_t{row} * kWarpSize * schedule_.run); }

Values Span::loadRuns(const Stream& stream) const {
  const Vectors vectors(scope_, stream, schedule_.run);
  const Pointer origin = scope_.column(stream.buffer).items + stream.indexAt(scope_, first_);
  std::map<int64_t, Values> loaded;
  Values values;
  for (int row = 0; row < rows_; ++row) {
    for (int i = 0; i < schedule_.run; ++i) {
      for (const auto& load : stream.resultsByOffset) {
        const int64_t offset = (stream.step * ((row * kWarpSize * schedule_.run) + i)) + load.first;
        const int64_t start = vectors.startOf(offset);
        if (!loaded.contains(start))
          loaded[start] = k_.load(origin + start, static_cast<int>(vectors.width), accessOf(stream));
        values.push_back(loaded[start][offset - start]);
      }
    }
  }
  return values;
}

Values Span::loadItems(const Stream& stream) const {
  Values values;
  for (const Item& item : items_) {
    const Value index = stream.indexAt(scope_, item.values[schedule_.body.params[0]]);
    for (const auto& load : stream.resultsByOffset)
      values.push_back(scope_.column(stream.buffer).load(index + load.first, accessOf(stream)));
  }
  return values;
}

void Span::compute(Item& item, int phase) const {
  for (const ir::Stmt* stmt : schedule_.body.body) {
    if (!stmt->positional && schedule_.phases.phaseOf.at(stmt) == phase) item.values.runWhere(item.active, *stmt);
  }
}

void Span::store(const ir::Stmt& stmt) {
  const ir::Store& node = *stmt.as<ir::Store>();
  const Column& column = scope_.column(stmt.results[0]);
  const bool unguarded =
      scope_.module().constantOf(node.guard) == 1 || schedule_.interior.lengthOfGuard.contains(node.guard);
  const auto storeRuns = [&] {
    const int width = std::min<int>(schedule_.run, kVectorBytes / bytesOf(column.items.item));
    for (int r = 0; r < rows_; ++r) {
      for (int i = 0; i < schedule_.run; i += width) {
        Values vector;
        for (const Item& item : row(r).subspan(i, width)) vector.push_back(item.values[node.item]);
        k_.store(column.items + (runStart(r) + i), vector);
      }
    }
  };
  const auto storeItems = [&] {
    for (const auto& [values, active] : items_)
      column.storeIf(active & values[node.guard], values[node.index], values[node.item]);
  };
  k_.branch(schedule_.isDense(node) && unguarded ? interior_ : k_.boolean(false), storeRuns, storeItems);
}

}  // namespace pipec::codegen
