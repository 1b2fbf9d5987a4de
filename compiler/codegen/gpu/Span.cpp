#include "compiler/codegen/gpu/Span.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compiler/codegen/gpu/Cursor.h"

namespace pipec::codegen {
namespace {

/// A run reads a stream as aligned vectors of `width` items. These are their offsets from the run's first index.
struct Vectors {
  Vectors(const Evaluator& scope, const Stream& stream, int run)
      : width(std::gcd(stream.step * run, kVectorBytes / bytesOf(scope.module().scalarOf(stream.buffer)))),
        lowest(startOf(stream.lowestOffset() + std::min<int64_t>(0, stream.step * (run - 1)))),
        highest(startOf(stream.highestOffset() + std::max<int64_t>(0, stream.step * (run - 1))) + width - 1) {}

  int64_t startOf(int64_t offset) const { return offset & -width; }

  int64_t width, lowest, highest;
};

}  // namespace

Value isInterior(const Prologue& prologue, const Schedule& schedule, Value start, Operand count) {
  const Evaluator& scope = prologue.scope;
  if (!schedule.specialised) return scope.emitter().boolean(false);
  Value interior = start + count <= schedule.interior.end(scope, prologue.length);
  for (const Stream& stream : schedule.interior.streams) {
    const Vectors vectors(scope, stream, schedule.run);
    interior = interior & stream.isInside(scope, start, start + count - schedule.run, vectors.lowest, vectors.highest);
  }
  return interior;
}

Span::Span(GpuEmitter& k, const Prologue& prologue, const Schedule& schedule, Value start, Extent extent)
    : k_(k),
      scope_(prologue.scope),
      schedule_(schedule),
      // The mask changes nothing, but tells the optimiser which positions can be the first of a row of constant width.
      first_((start & -schedule.run) + (k.lane() * schedule.run).to(Scalar::I64)),
      interior_(extent == Extent::Interior) {
  for (int i = 0; i < stripes() * schedule.run; ++i) {
    const Value position = first_ + offsetOf(i);
    Item& item = items_.emplace_back(Item{scope_.inner(), interior_ ? k.boolean(true) : position < prologue.length});
    item.values.bind(schedule.body.params[0], position);
  }
  if (!interior_) return;
  comparePositions();
  for (Item& item : items_) schedule.interior.assumeGuards(item.values);
  loadStreams(false);
  if (schedule.late) loadLate(*schedule.late);
}

void Span::loadLate(const LateLoads& late) {
  for (Item& item : items_) {
    for (const ir::Stmt* stmt : late.predicate) item.values.run(*stmt);
    Value& isKept = kept_.emplace_back(k_.boolean(true));
    for (const ir::Value guard : late.guards) isKept = isKept & item.values[guard];
  }
  loadStreams(true);
}

Value Span::keepsMany() const {
  if (kept_.empty()) return k_.boolean(true);
  return popcount(k_.ballot(kept_[0])) >= Tuning::kLanesThatKeepMany;
}

/// Compares offsets in the span, which are constants, in place of positions, which would each take two registers.
void Span::comparePositions() {
  const ir::Region& body = schedule_.body;
  for (const ir::Stmt* stmt : body.body) {
    const auto* test = stmt->as<ir::Compute>();
    if (!test || (test->op != ir::Op::Lt && test->op != ir::Op::Le && test->op != ir::Op::Eq)) continue;
    if (std::ranges::count(test->operands, body.params[0]) != 1) continue;
    const size_t side = test->operands[0] == body.params[0] ? 0 : 1;
    const ir::Value other = test->operands[1 - side];
    if (schedule_.phases.phaseOf.contains(scope_.module().definitionOf(other))) continue;

    const Value near = min(max(scope_[other], first_ - 1), first_ + schedule_.spanItems());
    Values operands(2, (near - first_).to(Scalar::I32));
    for (size_t i = 0; i < items_.size(); ++i) {
      operands[side] = k_.constant(Scalar::I32, offsetOf(i));
      items_[i].values.bind(stmt->results[0], codegen::compute(test->op, Scalar::Bool, operands));
    }
  }
}

int64_t Span::offsetOf(size_t item) const {
  return static_cast<int64_t>((item / schedule_.run * kWarpSize * schedule_.run) + (item % schedule_.run));
}

void Span::loadStreams(bool late) {
  std::vector<const Stream*> streams;
  Value aligned = k_.boolean(true);
  for (const auto [i, stream] : llvm::enumerate(schedule_.interior.streams)) {
    if (schedule_.isLate(i) != late) continue;
    streams.push_back(&stream);
    const Column& column = scope_.column(stream.buffer);
    if (!column.stride && stream.base.empty()) continue;
    const Pointer origin = column.items + stream.indexAt(scope_, k_.i64(0));
    aligned = aligned & (origin.address() % (Vectors(scope_, stream, schedule_.run).width * bytesOf(origin.item)) == 0);
    if (column.stride) aligned = aligned & (*column.stride == bytesOf(origin.item));
  }
  const auto loadAll = [&](bool areAligned) {
    Values values;
    for (const Stream* stream : streams) llvm::append_range(values, loadInterior(*stream, areAligned, late));
    return values;
  };
  const Values loaded = k_.choose(aligned, [&] { return loadAll(true); }, [&] { return loadAll(false); });
  auto next = loaded.begin();
  for (const Stream* stream : streams) {
    for (Item& item : items_) {
      for (const auto& load : stream->resultsByOffset) item.values.bind(load.second, *next++);
    }
  }
}

Values Span::loadInterior(const Stream& stream, bool aligned, bool late) const {
  const int64_t width = aligned ? Vectors(scope_, stream, schedule_.run).width : 1;
  std::vector<int64_t> offsets;
  std::map<int64_t, Value> isWanted;
  for (size_t item = 0; item < items_.size(); ++item) {
    for (const auto& load : stream.resultsByOffset) {
      const int64_t offset = offsets.emplace_back((stream.step * offsetOf(item)) + load.first);
      if (!late) continue;
      Value& wanted = isWanted.try_emplace(offset & -width, k_.boolean(false)).first->second;
      wanted = wanted | kept_[item];
    }
  }

  Cursor cursor(k_, scope_.column(stream.buffer), stream.indexAt(scope_, first_), aligned);
  const auto load = [&] {
    return k_.load(cursor.at(), static_cast<int>(width), stream.once ? Access::Once : Access::Constant);
  };
  const auto skip = [&] { return Values(width, k_.constant(cursor.at().item, 0)); };
  int64_t reached = 0;
  std::map<int64_t, Values> vectors;
  Values values;
  for (const int64_t offset : offsets) {
    const int64_t start = offset & -width;
    if (!vectors.contains(start)) {
      cursor.advance(k_.i64(start - std::exchange(reached, start)));
      vectors[start] = late ? k_.choose(isWanted.at(start), load, skip) : load();
    }
    values.push_back(vectors[start][offset - start]);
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
  if (!interior_ || !schedule_.isDense(node) || !unguarded) {
    for (const auto& [values, active] : items_)
      column.storeIf(active & values[node.guard], values[node.index], values[node.item]);
    return;
  }
  const size_t width = std::min<int64_t>(schedule_.run, kVectorBytes / bytesOf(column.items.item));
  for (size_t first = 0; first < items_.size(); first += width) {
    Values vector;
    for (const Item& item : items().subspan(first, width)) vector.push_back(item.values[node.item]);
    k_.store(column.items + first_ + offsetOf(first), vector);
  }
}

}  // namespace pipec::codegen
