#include "compiler/codegen/cpu/RowPass.h"

#include "compiler/codegen/RowShare.h"
#include "compiler/codegen/cpu/Sweep.h"
#include "compiler/ir/RowPass.h"

namespace pipec::codegen {
namespace {

class RowPass {
 public:
  RowPass(Emitter& k, const Prologue& prologue, const Tuning& tuning)
      : k_(k),
        prologue_(prologue),
        rows_(prologue.length),
        share_(prologue, k.block(), k.blocks(), {tuning.chunk, tuning.chunk}) {}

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
          return visit(row) & (row + 1 < rows.second);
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
  Value visit(Value row) const {
    const RowShare::Place place = share_.placeOf(row);
    RowWorkers alone{std::bind_front(&RowPass::runShared, this, place), k_.i64(0), k_.i64(1)};
    if (const auto& team = prologue_.pass.team; team && prologue_.scope.module().constantOf(team->bytes) != 0) {
      alone.memory =
          k_.localArray(Scalar::U64, (ir::kMostTeamBytes + ir::kBufferAlignment) / sizeof(Word)).as(Scalar::U8);
      alone.bytes = k_.i64(ir::kMostTeamBytes);
    }
    runRow(prologue_, row, k_.boolean(true), alone);
    return share_.goesOnAfter(place.extent);
  }

  /// A row needs no look-back, so all its scans start from nothing, in one sweep.
  States runShared(const RowShare::Place& place, const Evaluator& scope, const ir::Stmt& shared,
                   const Var& active) const {
    const Prologue row(scope, *shared.as<ir::Pass>());
    const ir::Phases phases = ir::phasesOf(row.pass.body);
    const Interior interior(scope.module(), shared);
    const RowShare::Part part = share_.partOf(place, max(row.length, 0));
    const PrivateSlots slots(scope, row.pass.body);
    const ir::Block combines = combinesOf(row.pass);
    const auto total = [&](int64_t lanes) {
      const Chunk chunk{row, phases, interior, slots, part.from, part.to, lanes, lanes == 0, nullptr, true};
      return joinStates(combines, sweep(chunk, phases.depth, {}, combines));
    };
    const Vars totals(k_.choose(
        part.to - part.from < 2 * Tuning::kRowLanes, [&] { return total(0); },
        [&] { return total(Tuning::kRowLanes); }));
    if (share_.mayCut()) {
      k_.rarely(share_.isSplit(place), [&] {
        const RowShare::Crew crew = share_.crewOf(place);
        active.set(share_.handIn(crew, totals.get()));
        k_.when(active.get(),
                [&] { totals.set(share_.collect(crew, productOf(scope, combines), k_.i64(0), crew.count)); });
      });
    }
    return splitStates(combines, totals.get());
  }

  Emitter& k_;
  const Prologue& prologue_;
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
