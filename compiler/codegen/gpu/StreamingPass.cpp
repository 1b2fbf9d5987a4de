#include "compiler/codegen/gpu/Passes.h"

namespace pipec::codegen {
namespace {

void runSpan(Span& span, const Schedule& schedule, const Totals& totals) {
  for (const auto [i, item] : llvm::enumerate(span.items())) {
    span.compute(item, 0);
    totals.add(item, 0);
    if ((i + 1) % Running::kRun == 0 || i + 1 == span.items().size()) totals.flush();
  }
  for (const ir::Stmt* stmt : schedule.body.body) {
    if (stmt->is<ir::Store>()) span.store(*stmt);
  }
  totals.addInOrder(span);
  totals.accumulate(span.items());
}

}  // namespace

void emitStreamingPass(GpuEmitter& k, const Prologue& prologue, const Schedule& schedule, const Totals& totals,
                       std::optional<Value> ways) {
  const Value warp = (k.block() * k.warps()) + k.warp().to(Scalar::I64);
  const Value warps = k.blocks() * k.warps();
  const int64_t stripeItems = int64_t{kWarpSize} * schedule.run;
  const Value isThin = k.boolean(schedule.thinsOut) & (prologue.length <= warps * stripeItems);
  const Value spanItems = select(isThin, k.i64(stripeItems), schedule.spanItems());
  const auto visit = [&](Value number) {
    const Value start = number * spanItems;
    const Value interior = (!isThin) & isInterior(prologue, schedule, start, schedule.spanItems());
    const Var careful(!interior);
    k.when(interior, [&] {
      Span span(k, prologue, schedule, start, Span::Extent::Interior);
      for (Span::Item& item : span.items()) item.values.deferChecks(careful);
      runSpan(span, schedule, totals);
      if (ir::effectsOf(schedule.body.body).fails) careful.set(k.ballot(careful.get()) != 0);
    });
    k.when(careful.get(), [&] {
      const Value end = min(start + spanItems, prologue.length);
      k.loop(start, end, stripeItems, [&](Value stripeStart) {
        Span stripe(k, prologue, schedule, stripeStart, Span::Extent::Stripe);
        runSpan(stripe, schedule, totals);
      });
    });
  };

  const Value spans =
      select(isThin, groupsOf(prologue.length, stripeItems), groupsOf(prologue.length, schedule.spanItems()));
  if (ways) {
    const Divisor byWays(*ways);
    const Value perWay = byWays.quotientOf(spans + *ways - 1, true);
    return k.loop(warp, perWay * *ways, warps, [&](Value turn) {
      const Value round = byWays.quotientOf(turn, true);
      visit(((turn - (round * *ways)) * perWay) + round);
    });
  }
  if (const std::optional<Verdict>& verdict = prologue.verdict) {
    const Var next(warp), rounds(k.u32(0));
    return k.when(warp < spans, [&] {
      k.repeat([&] {
        const Value number = next.get();
        next.set(number + warps);
        rounds.set(rounds.get() + 1);
        const Var isMoot(k.boolean(false));
        k.when(rounds.get() % Tuning::kRoundsBetweenVerdicts == 0, [&] { isMoot.set(verdict->precedes(next.get())); });
        visit(number);
        const Value decides = totals.haveChanged();
        k.when(decides & (next.get() < spans) & (k.lane() == 0), [&] { verdict->reach(number); });
        return (next.get() < spans) & (k.ballot(decides | isMoot.get()) == 0);
      });
    });
  }
  if (!schedule.keepsOrder) return k.loop(warp, spans, warps, visit);
  // Neighbouring spans go to one warp, so that its total is that of one stretch.
  const Value share = groupsOf(spans, warps);
  k.loop(warp * share, min((warp + 1) * share, spans), 1, visit);
}

}  // namespace pipec::codegen
