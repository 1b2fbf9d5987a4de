#include "compiler/codegen/cpu/RowPass.h"

#include "compiler/codegen/RowShare.h"
#include "compiler/codegen/cpu/Sweep.h"

namespace pipec::codegen {
namespace {

class RowPass {
 public:
  RowPass(Emitter& k, const Prologue& prologue, const Tuning& tuning)
      : k_(k), rows_(prologue.length), share_(prologue, k.block(), k.blocks(), {tuning.chunk, tuning.chunk}) {}

  const RowShare& share() const { return share_; }

  void emit() const {
    k_.when(share_.hasWork(), [&] {
      const Value atLow = search(share_.low());
      const std::pair<Value, Value> rows = share_.rowsBetween(atLow, search(share_.high()));
      const Var next(rows.first);
      k_.when(rows.first < rows.second, [&] {
        k_.repeat([&] {
          k_.heedInterrupt();
          const Value row = next.get();
          next.set(row + 1);
          return runRow(row) & (row + 1 < rows.second);
        });
      });
    });
  }

 private:
  /// The first row that starts at or after the position.
  Value search(Value position) const {
    const Var least(k_.i64(0)), most(rows_);
    k_.repeat([&] {
      const Value middle = least.get() + ((most.get() - least.get()) / 2);
      k_.branch(share_.positionOf(middle) < position, [&] { least.set(middle + 1); }, [&] { most.set(middle); });
      return least.get() < most.get();
    });
    return least.get();
  }

  /// Gives whether to go on.
  Value runRow(Value row) const {
    const RowShare::Place place = share_.placeOf(row);
    share_.run(row, k_.boolean(true), k_.boolean(true),
               [&](const Evaluator& scope, const ir::Stmt& shared, const Var& active) {
                 return runShared(scope, shared, place, active);
               });
    return share_.goesOnAfter(place.extent);
  }

  States runShared(const Evaluator& scope, const ir::Stmt& shared, const RowShare::Place& place,
                   const Var& active) const {
    const Prologue row(scope, *shared.as<ir::Pass>());
    const ir::Phases phases = ir::phasesOf(row.pass.body);
    const Interior interior(scope.module(), shared);
    const RowShare::Part part = share_.partOf(place, row.length);
    const PrivateSlots noSlots(scope, row.pass.body, row.length);
    const auto total = [&](int64_t lanes) {
      const Chunk chunk{row, phases, interior, noSlots, part.from, part.to, lanes, lanes == 0};
      return joinStates(phases.reductions, sweep(chunk, 0, {}, phases.reductions));
    };
    const Vars totals(k_.choose(
        part.to - part.from < 2 * Tuning::kRowLanes, [&] { return total(0); },
        [&] { return total(Tuning::kRowLanes); }));
    if (share_.mayCut()) {
      k_.rarely(share_.isSplit(place), [&] {
        const RowShare::Crew crew = share_.crewOf(place);
        active.set(share_.handIn(crew, totals.get()));
        k_.when(active.get(),
                [&] { totals.set(share_.collect(crew, productOf(scope, phases.reductions), k_.i64(0), crew.count)); });
      });
    }
    return splitStates(phases.reductions, totals.get());
  }

  Emitter& k_;
  Value rows_;
  RowShare share_;
};

}  // namespace

plan::LaunchShape emitCpuRowPass(Emitter& k, const ir::Module& module, const plan::Kernel& kernel,
                                 const Tuning& tuning) {
  const Prologue prologue(k, module, kernel);
  const RowPass pass(k, prologue, tuning);
  pass.emit();
  if (kernel.hasEpilogue()) {
    k.when(arrive(k, slotOf(k, kernel.arrivals), k.blocks()), [&] { runEpilogue(k, module, kernel, {}); });
  }
  return {.waves = 1,
          .zeroedWordsPerTile = pass.share().zeroedWords(),
          .scratchWordsPerBlock = pass.share().scratchWords()};
}

}  // namespace pipec::codegen
