#include "compiler/codegen/gpu/TeamPass.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/codegen/RowRun.h"
#include "compiler/codegen/Running.h"
#include "compiler/codegen/gpu/Collectives.h"
#include "compiler/codegen/gpu/Cursor.h"

namespace pipec::codegen {
namespace {

int64_t powerOfTwoUpTo(int64_t most) { return std::bit_floor(static_cast<uint32_t>(std::max<int64_t>(most, 1))); }

/// For one position, with each item taking at least `least`.
int64_t loadedBytes(const ir::Module& module, const Interior& interior, int64_t least) {
  int64_t bytes = 0;
  for (const Stream& stream : interior.streams)
    bytes += std::ssize(stream.resultsByOffset) * std::max<int64_t>(bytesOf(module.scalarOf(stream.buffer)), least);
  return std::max(bytes, least);
}

/// How many copies of the body are worth compiling.
int64_t affordableDepth(const ir::Pass& pass, const Tuning& tuning) {
  const ir::Effects effects = ir::effectsOf(pass.body.body);
  return effects.loops || effects.passes ? 1 : tuning.unrolledCost / std::max<int64_t>(ir::costOf(pass.body.body), 1);
}

/// The loads that may overtake the body's checks, with the code for their indices. A check is a branch, which would
/// otherwise keep one position's load from being in flight with the next one's.
ir::Block harmlessLoadsOf(const ir::Region& body) {
  ir::Values loads;
  for (const ir::Stmt* stmt : body.body) {
    if (stmt->is<ir::Load>()) loads.push_back(stmt->results[0]);
  }
  const ir::Block code = codeFor(body, loads);
  const auto isHarmless = [](const ir::Stmt* stmt) { return !stmt->positional && stmt->effects.speculatable(); };
  return ir::effectsOf(body.body).fails && std::ranges::all_of(code, isHarmless) ? code : ir::Block{};
}

}  // namespace

TeamPass::TeamPass(GpuEmitter& k, const Evaluator& row, const ir::Stmt& shared, RowShare::Part part, Value team)
    : k_(k),
      row_(row),
      pass_(*shared.as<ir::Pass>()),
      combines_(combinesOf(pass_)),
      monoid_(productOf(row, combines_)),
      interior_(row.module(), shared),
      part_(part),
      team_(team),
      member_(k.lane() & (team - 1)),
      total_(monoid_.identity),
      inside_(k.boolean(true)),
      dense_(k.boolean(true)) {
  for (const Stream& s : interior_.streams) {
    inside_ = inside_ & s.isInside(row, part.from, part.to - 1, s.lowestOffset(), s.highestOffset());
    const Column& column = row.column(s.buffer);
    if (column.stride) dense_ = dense_ & (*column.stride == bytesOf(column.items.item));
  }
}

Values TeamPass::run(const Tuning& tuning) const {
  const int64_t affordable = affordableDepth(pass_, tuning) / 2;
  const int64_t depth = powerOfTwoUpTo(std::min(affordable, tuning.teamDepth));
  const Var at(part_.from);
  const Value unrolls = depth > 1 ? k_.ballot((part_.from < part_.to) & !inside_) == 0 : k_.boolean(false);
  const auto unrolled = [&] {
    // Where order is free, guarded rounds give the same bits, and serve strided columns well enough.
    k_.when((team_ == kWarpSize) & (dense_ | k_.boolean(!monoid_.commutative)),
            [&] { runWhole(depth, affordable, at, tuning); });
    guardedRounds(depth, at, part_.to, Buffers::Inside);
  };
  k_.branch(unrolls, unrolled, [&] { guardedRounds(1, at, part_.to, Buffers::Unknown); });
  return monoid_.commutative ? reduce(total_.get()) : total_.get();
}

/// Narrow items need wide loads to keep memory busy. Those start at an aligned address, so they serve only reductions
/// whose results cannot show where that is.
int TeamPass::vectorItems() const {
  const auto isExact = [](const ir::Stmt* stmt) { return stmt->as<ir::Combine>()->algebra == ir::Algebra::Exact; };
  const int64_t bytes = loadedBytes(row_.module(), interior_, 1);
  const std::vector<Stream>& streams = interior_.streams;
  const bool isPlain = streams.size() == 1 && streams[0].step == 1 && streams[0].resultsByOffset.size() == 1;
  return isPlain && bytes < kRegisterBytes && std::ranges::all_of(combines_, isExact) ? kVectorBytes / bytes : 1;
}

/// For a whole warp, while every lane has all its positions.
void TeamPass::runWhole(int64_t depth, int64_t affordable, const Var& at, const Tuning& tuning) const {
  if (!monoid_.commutative) return wholeRounds(depth, 1, at);
  const int64_t inFlight = std::min(affordable, tuning.rowBytesPerThread / loadedBytes(row_.module(), interior_, 1));
  const int run = vectorItems();
  if (run == 1 || run > inFlight) return wholeRounds(powerOfTwoUpTo(std::min(inFlight, Tuning::kMostRowLoads)), 1, at);

  const Stream& stream = interior_.streams[0];
  const Pointer first = row_.column(stream.buffer).items + (stream.indexAt(row_, at.get()) + stream.lowestOffset());
  const Value before = (first.address() / bytesOf(first.item)).as(Scalar::I64);
  const Value aligned = min(at.get() + ((before * -1) & (run - 1)), part_.to);
  guardedRounds(1, at, aligned, Buffers::Inside);
  at.set(aligned);
  wholeRounds(powerOfTwoUpTo(std::min(inFlight, Tuning::kMostVectorisedRowItems)), run, at);
}

void TeamPass::wholeRounds(int64_t depth, int run, const Var& at) const {
  const int64_t size = depth * kWarpSize;
  k_.loop(at.get(), part_.to - (size - 1), size, [&](Value first) {
    const Round round{first + (k_.lane() * (monoid_.commutative ? run : depth)).to(Scalar::I64),
                      k_.i64(monoid_.commutative ? kWarpSize * run : 1), Values(depth, k_.boolean(true)), run};
    const Values own = compute(round, monoid_.commutative ? Buffers::Dense : Buffers::MostlyDense);
    total_.set(monoid_.commutative ? own : monoid_.combine(total_.get(), warpReduce(k_, monoid_, own)));
    at.set(first + size);
  });
}

void TeamPass::guardedRounds(int64_t depth, const Var& at, Value end, Buffers buffers) const {
  const Value size = (team_ * depth).to(Scalar::I64);
  const Value lead = monoid_.commutative ? member_ : member_ * depth;
  const Value step = monoid_.commutative ? team_ : k_.u32(1);
  // Lanes that meet after each round must agree on the number of rounds.
  const auto goesOn = [&] { return monoid_.commutative ? at.get() < end : k_.ballot(at.get() < end) != 0; };
  k_.when(goesOn(), [&] {
    k_.repeat([&] {
      const Value first = at.get();
      Round round{first + lead.to(Scalar::I64), step.to(Scalar::I64)};
      Value left = max(min(end - first, size), 0).to(Scalar::I32) - lead.as(Scalar::I32);
      for (int64_t i = 0; i < depth; ++i, left = left - step.as(Scalar::I32)) round.active.push_back(left > 0);
      const Values own = compute(round, buffers);
      total_.set(monoid_.commutative ? own : monoid_.combine(total_.get(), reduce(own)));
      at.set(first + size);
      return goesOn();
    });
  });
}

/// The streams' items, by stream, offset and position.
Values TeamPass::load(const Round& round, bool dense) const {
  Values loaded;
  for (const Stream& stream : interior_.streams) {
    const Values nothing(round.run, k_.constant(row_.module().scalarOf(stream.buffer), 0));
    for (const auto& entry : stream.resultsByOffset) {
      Cursor cursor(k_, row_.column(stream.buffer), stream.indexAt(row_, round.first) + entry.first, dense);
      const auto run = [&] { return k_.load(cursor.at(), round.run, stream.once ? Access::Once : Access::Constant); };
      for (size_t i = 0; i < round.active.size(); i += round.run) {
        loaded = join(loaded, k_.choose(round.active[i], run, [&] { return nothing; }));
        cursor.advance(round.step * stream.step);
      }
    }
  }
  return loaded;
}

/// Gives the lane's total so far, or that of its run.
Values TeamPass::compute(const Round& round, Buffers buffers) const {
  const bool inside = buffers != Buffers::Unknown;
  const Value dense = buffers == Buffers::MostlyDense ? dense_ : k_.boolean(buffers == Buffers::Dense);
  const Values loaded =
      inside ? k_.choose(dense, [&] { return load(round, true); }, [&] { return load(round, false); }) : Values{};
  const States start = splitStates(combines_, monoid_.commutative ? total_.get() : monoid_.identity);
  RunningStates states;
  for (const ir::Stmt* stmt : combines_) states.try_emplace(stmt, row_, *stmt, start.at(stmt));
  const ir::Block early = harmlessLoadsOf(pass_.body);
  std::vector<Evaluator> items;
  Value runStart = round.first;
  for (size_t i = 0; i < round.active.size(); ++i) {
    if (i > 0 && i % round.run == 0) runStart = runStart + round.step;
    const Value position = runStart + static_cast<int64_t>(i % round.run);
    Evaluator& item = items.emplace_back(row_.inner());
    item.bind(pass_.body.params[0], position);
    size_t next = i;
    for (const Stream& stream : interior_.streams) {
      for (const auto& entry : stream.resultsByOffset) {
        if (inside) item.bind(entry.second, loaded[std::exchange(next, next + round.active.size())]);
      }
    }
    for (const ir::Stmt* stmt : early) item.run(*stmt);
  }
  for (const auto [i, item, active] : llvm::enumerate(items, round.active)) {
    if (i > 0 && i % Running::kRun == 0) flush(states);
    for (const ir::Stmt* stmt : pass_.body.body) {
      stmt->is<ir::Combine>() ? states.at(stmt).advance(item, active) : item.runWhere(active, *stmt);
    }
  }
  Values totals;
  for (const ir::Stmt* stmt : combines_) totals = join(totals, states.at(stmt).get());
  return totals;
}

Values TeamPass::reduce(const Values& own) const {
  const Narrow narrow(row_, combines_);
  return own.empty() ? own : narrow.widen(teamReduce(k_, narrow.monoid(), narrow.from(own), team_));
}

}  // namespace pipec::codegen
