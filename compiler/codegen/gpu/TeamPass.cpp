#include "compiler/codegen/gpu/TeamPass.h"

#include <algorithm>
#include <bit>

#include "compiler/codegen/Streams.h"
#include "compiler/codegen/gpu/Collectives.h"

namespace pipec::codegen {
namespace {

constexpr int64_t kMaxDepth = 32;

/// A team works in rounds, in each of which a lane has `depth` positions, whose loads are in flight together. If their
/// order is free, lanes take positions in turn and keep their own totals. If not, each takes a run, and the team
/// combines its runs after every round.
class TeamPass {
 public:
  TeamPass(GpuEmitter& k, const Evaluator& row, const ir::Stmt& shared, RowShare::Part part, Value team)
      : k_(k),
        row_(row),
        pass_(*shared.as<ir::Pass>()),
        combines_(combinesOf(pass_)),
        monoid_(productOf(row, combines_)),
        interior_(row.module(), shared),
        team_(team),
        member_(k.lane() & (team - 1)),
        at_(part.from),
        end_(part.to),
        total_(monoid_.identity),
        inside_(k.boolean(true)) {
    for (const Stream& s : interior_.streams)
      inside_ = inside_ & s.holds(row, part.from, part.to - 1, s.lowestOffset(), s.highestOffset());
  }

  Values run(const Tuning& tuning) const {
    const ir::Effects effects = ir::effectsOf(pass_.body.body);
    const int64_t affordable = effects.loops || effects.passes
                                   ? 1
                                   : tuning.unrolledCost / 2 / std::max<int64_t>(ir::costOf(pass_.body.body), 1);
    const int64_t depth = powerOfTwoUpTo(std::min(affordable, tuning.teamDepth));
    if (depth > 1) {
      const int64_t deep = powerOfTwoUpTo(std::min({affordable, tuning.rowBytesPerThread / loadedBytes(), kMaxDepth}));
      k_.when((team_ == kWarpSize) & inside_, [&] { wholeRounds(monoid_.commutative ? deep : depth); });
    }
    lastRounds(depth);
    return monoid_.commutative ? reduce(total_.get()) : total_.get();
  }

 private:
  using Load = std::function<Value(const Stream& stream, Value step, int64_t offset)>;

  static int64_t powerOfTwoUpTo(int64_t most) {
    return std::bit_floor(static_cast<uint32_t>(std::max<int64_t>(most, 1)));
  }

  int64_t loadedBytes() const {
    int64_t bytes = 0;
    for (const Stream& stream : interior_.streams)
      bytes += std::ssize(stream.resultsByOffset) * bytesOf(row_.module().scalarOf(stream.buffer));
    return std::max<int64_t>(bytes, 1);
  }

  /// For a whole warp, while every lane has all its positions.
  void wholeRounds(int64_t depth) const {
    const int64_t size = depth * kWarpSize;
    k_.loop(at_.get(), end_ - (size - 1), size, [&](Value at) {
      Values steps;
      for (int64_t i = 0; i < depth; ++i) steps.push_back(k_.i64(monoid_.commutative ? i * kWarpSize : i));
      const Value first = at + (k_.lane() * (monoid_.commutative ? 1 : depth)).to(Scalar::I64);
      const Values own = round(first, steps, Values(depth, k_.boolean(true)), loadAll(steps, directly(first)));
      total_.set(monoid_.commutative ? own : monoid_.combine(total_.get(), warpReduce(k_, monoid_, own)));
      at_.set(at + size);
    });
  }

  void lastRounds(int64_t depth) const {
    const Value size = (team_ * depth).to(Scalar::I64);
    // Lanes that meet after each round must agree on the number of rounds.
    const auto goesOn = [&] { return monoid_.commutative ? at_.get() < end_ : k_.ballot(at_.get() < end_) != 0; };
    k_.when(goesOn(), [&] {
      k_.repeat([&] {
        const Value at = at_.get();
        const auto own = [&] { return guardedRound(at, min(end_ - at, size).to(Scalar::U32), depth); };
        if (monoid_.commutative) {
          total_.set(own());
        } else {
          total_.set(
              monoid_.combine(total_.get(), reduce(k_.choose(at < end_, own, [&] { return monoid_.identity; }))));
        }
        at_.set(at + size);
        return goesOn();
      });
    });
  }

  /// A lane with too few of the `count` positions loads the first one in their place.
  Values guardedRound(Value at, Value count, int64_t depth) const {
    Values steps, active;
    for (int64_t i = 0; i < depth; ++i) {
      const Value step = monoid_.commutative ? member_ + (team_ * i) : (member_ * depth) + i;
      active.push_back(step < count);
      steps.push_back(select(active.back(), step, 0).to(Scalar::I64));
    }
    const Load clamped = [&](const Stream& stream, Value step, int64_t offset) {
      return row_.column(stream.buffer).load(stream.indexAt(row_, at + step) + offset, accessOf(stream));
    };
    const Values loaded =
        k_.choose(inside_, [&] { return loadAll(steps, directly(at)); }, [&] { return loadAll(steps, clamped); });
    return round(at, steps, active, loaded);
  }

  static Access accessOf(const Stream& stream) { return stream.once ? Access::Once : Access::Constant; }

  Load directly(Value first) const {
    return [this, first](const Stream& stream, Value step, int64_t offset) {
      const Pointer origin = row_.column(stream.buffer).items + stream.indexAt(row_, first);
      return k_.load(origin + ((step * stream.step) + offset), accessOf(stream));
    };
  }

  Values loadAll(const Values& steps, const Load& load) const {
    Values loaded;
    for (const Value step : steps) {
      for (const Stream& stream : interior_.streams) {
        for (const auto& entry : stream.resultsByOffset) loaded.push_back(load(stream, step, entry.first));
      }
    }
    return loaded;
  }

  /// Gives the lane's total so far, or that of its run.
  Values round(Value first, const Values& steps, const Values& active, const Values& loaded) const {
    States states = splitStates(combines_, monoid_.commutative ? total_.get() : monoid_.identity);
    auto next = loaded.begin();
    for (size_t i = 0; i < steps.size(); ++i) {
      Evaluator item = row_.inner();
      item.bind(pass_.body.params[0], first + steps[i]);
      for (const Stream& stream : interior_.streams) {
        for (const auto& entry : stream.resultsByOffset) item.bind(entry.second, *next++);
      }
      for (const ir::Stmt* stmt : pass_.body.body) {
        if (const auto* combine = stmt->as<ir::Combine>()) {
          states[stmt] = advance(row_, *combine, states[stmt], item, active[i]);
        } else if (const auto* store = stmt->as<ir::Store>()) {
          row_.column(stmt->results[0]).storeIf(active[i] & item[store->guard], item[store->index], item[store->item]);
        } else {
          item.runWhere(active[i], *stmt);
        }
      }
    }
    return joinStates(combines_, states);
  }

  Values reduce(const Values& own) const { return own.empty() ? own : teamReduce(k_, monoid_, own, team_); }

  GpuEmitter& k_;
  const Evaluator& row_;
  const ir::Pass& pass_;
  ir::Block combines_;
  Monoid monoid_;
  Interior interior_;
  Value team_, member_;
  Var at_;
  Value end_;
  Vars total_;
  Value inside_;  ///< Whether the streams may be loaded without clamping.
};

}  // namespace

Values runInTeams(GpuEmitter& k, const Evaluator& row, const ir::Stmt& shared, RowShare::Part part, Value team,
                  const Tuning& tuning) {
  return TeamPass(k, row, shared, part, team).run(tuning);
}

}  // namespace pipec::codegen
