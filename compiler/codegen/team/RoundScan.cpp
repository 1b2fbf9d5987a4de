#include "compiler/codegen/team/RoundScan.h"

namespace pipec::codegen {

namespace {

/// Within a run, floats are added one by one only for so many items. A tree joins those stretches.
constexpr int kStretch = 4;

}  // namespace

RoundScan::RoundScan(GpuEmitter& k, Value lanes, const Evaluator& row, const ir::Stmt& combine,
                     std::span<RoundItem> items, int run)
    : combine_(combine),
      items_(items),
      run_(run),
      narrow_(row, {&combine}),
      monoid_(narrow_.monoid()),
      wide_(productOf(row, {&combine})),
      total_(monoid_.identity) {
  const ir::Combine& node = *combine.as<ir::Combine>();
  for (const auto [i, item] : llvm::enumerate(items)) {
    const Values own =
        select(item.active & item.values[node.guard], narrow_.from(item.values[node.items]), monoid_.identity);
    if (i % run == 0) marks_.push_back({Vars(monoid_.identity)});
    const bool startsAnew = i % run == 0 || (monoid_.sumsFloats && i % run % kStretch == 0);
    inRun_.push_back(startsAnew ? own : monoid_.combine(inRun_.back(), own));
    if (monoid_.sumsFloats || (i + 1) % run == 0) marks_.back().emplace_back(inRun_.back());
  }
  if (monoid_.sumsFloats) joinStretches();
  scanLanes(k, lanes);
  for (const auto [stripe, marks] : llvm::enumerate(marks_)) {
    const Values own = k.shuffle(Shuffle::Lane, marks.back().get(), k.lane() | (lanes - 1));
    for (const Vars& mark : marks) {
      if (stripe > 0) mark.set(monoid_.combine(total_, mark.get()));
    }
    total_ = stripe > 0 ? monoid_.combine(total_, own) : own;
  }
}

void RoundScan::joinStretches() const {
  for (const std::vector<Vars>& marks : marks_) {
    for (int half = kStretch; half < run_; half *= 2) {
      for (int i = 0; i < run_; ++i) {
        if ((i & half) != 0) marks[i + 1].set(monoid_.combine(marks[i & -half].get(), marks[i + 1].get()));
      }
    }
  }
}

void RoundScan::scanLanes(GpuEmitter& k, Value lanes) {
  k.loop(k.u32(0), trailingZeros(lanes), 1, [&](Value level) {
    const Value distance = k.u32(1) << level;
    for (const std::vector<Vars>& marks : marks_) {
      const Values below = k.shuffle(Shuffle::Middle, marks.back().get(), distance);
      const Values left = select((k.lane() & distance) != 0, below, monoid_.identity);
      for (const Vars& mark : marks) mark.set(monoid_.combine(left, mark.get()));
    }
  });
}

void RoundScan::resume(const Values& outer, const Values& inner) const {
  const auto inRow = [&](const Vars& mark) {
    return wide_.combine(outer, wide_.combine(inner, narrow_.widen(mark.get())));
  };
  Values start, before;
  for (const auto [i, item] : llvm::enumerate(items_)) {
    const std::vector<Vars>& marks = marks_[i / run_];
    if (i % run_ == 0) before = start = inRow(marks[0]);
    const Values after = monoid_.sumsFloats ? inRow(marks[(i % run_) + 1]) : wide_.combine(start, inRun_[i]);
    bindRunning(item.values, combine_, before, after);
    before = after;
  }
}

}  // namespace pipec::codegen
