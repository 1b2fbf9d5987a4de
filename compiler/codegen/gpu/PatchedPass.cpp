// Each thread runs a patch of positions in lockstep. A warp's patches lie side by side in a band of rows, and go on
// into the next band, so that no lane idles whatever the width. Those at the far edges are moved inwards to be whole:
// what two patches then have in common is stored twice, alike, and totalled once.
#include "compiler/codegen/Divisor.h"
#include "compiler/codegen/Lockstep.h"
#include "compiler/codegen/gpu/Exchange.h"
#include "compiler/codegen/gpu/Passes.h"

namespace pipec::codegen {
namespace {

/// The values of a position that its positional statements use.
ir::Values outcomesOf(const ir::Module& module, const ir::Region& body) {
  ir::Values outcomes;
  for (const ir::Stmt* stmt : body.body) {
    for (const ir::Value input : stmt->positional ? stmt->inputs : ir::Values{}) {
      const bool isOwn = input == body.params[0] || llvm::is_contained(body.body, module.definitionOf(input));
      if (isOwn && !llvm::is_contained(outcomes, input)) outcomes.push_back(input);
    }
  }
  return outcomes;
}

class PatchedPass {
 public:
  PatchedPass(GpuEmitter& k, const Prologue& prologue, const Totals& totals, const Patch& patch, const Tuning& tuning)
      : k_(k),
        scope_(prologue.scope),
        totals_(totals),
        patch_(patch),
        tuning_(tuning),
        position_(patch.body.params[0]),
        outcomes_(outcomesOf(scope_.module(), patch.body)),
        exchange_(k, patch.exchangedRuns(), patch.exchangedLength(), patch.exchangedBytes),
        length_(prologue.length),
        width_(patch.down.at(position_).in(scope_)),
        height_(patch.grid ? scope_.quotient(length_, patch.grid->width, true) : groupsOf(length_, width_)) {}

  Value isWorthwhile() const {
    // Unless there are very many positions, loops keep the GPU busy only if each thread takes one.
    Value suits = length_ >= tuning_.leastPatches * (patch_.turned.empty() ? size() : 1);
    suits = suits & (patch_.nest.longestLoop(cornerAt(scope_, k_.i64(0), k_.i64(0))) <= Tuning::kPositionsBetweenPolls);
    for (const ir::Value buffer : patch_.dense) suits = suits & scope_.column(buffer).isDense();
    // A block's share is less even than its narrow counters expect.
    if (ir::holds<ir::Accumulate>(patch_.body.body)) suits = suits & (length_ <= UINT32_MAX);
    if (!patch_.grid) return suits;
    const Value isWide = width_ >= std::max(patch_.columns, Tuning::kLeastPatchedWidth);
    return suits & isWide & (height_ >= patch_.rows) & (height_ * width_ == length_);
  }

  /// The few rows of a low transposition read the same lines of memory, and so are best streamed side by side.
  std::optional<Value> ways() const {
    if (patch_.turned.empty()) return std::nullopt;
    return select(height_ < patch_.rows, max(height_, 1), 1);
  }

  void run() const {
    const Value allPass = patch_.grid ? test(scope_, k_.i64(0), k_.i64(0), height_, width_)
                                      : test(scope_, k_.i64(0), k_.i64(0), k_.i64(1), length_);
    const Value across = groupsOf(width_, patch_.columns);
    const Divisor byAcross(across);
    const Value bands = groupsOf(height_, patch_.rows);
    // Neighbouring warps, or else lanes, take bands below each other, and so share the rows that they read and the
    // pages of memory.
    const int64_t ofLanes = patch_.laneStacking, abreast = kWarpSize >> ofLanes;
    const int64_t stacking = patch_.grid && ofLanes == 0 ? tuning_.patchStacking : 0;
    const Value shift = select(bands >= (Tuning::kLeastStacks << stacking), k_.i64(stacking), 0);
    const Value stack = k_.i64(1) << shift;
    const Value patches = ((bands + (stack << ofLanes) - 1) >> (shift + ofLanes)) * across;
    const Value warps = groupsOf(patches, abreast) << shift;
    const Value firstWarp = (k_.block() * k_.warps()) + k_.warp().to(Scalar::I64);
    k_.loop(firstWarp, warps, k_.blocks() * k_.warps(), [&](Value warp) {
      const Value lane = k_.lane().to(Scalar::I64);
      if (!patch_.grid) return runPatch(warp * patch_.rows, lane * patch_.columns, allPass);
      const Value number = ((warp >> shift) * abreast) + (lane & (abreast - 1));
      const Value level = byAcross.quotientOf(number, true);
      const Value band = (((level << shift) + (warp & (stack - 1))) << ofLanes) + (lane / abreast);
      runPatch(band * patch_.rows, (number - (level * across)) * patch_.columns, allPass);
    });
  }

 private:
  int64_t size() const { return patch_.rows * patch_.columns; }

  Evaluator cornerAt(const Evaluator& scope, Value row, Value column) const {
    Evaluator corner = scope.inner();
    corner.bind(position_, (row * width_) + column);
    if (patch_.grid) corner.bind(patch_.grid->row, row);
    patch_.nest.assume(corner);
    return corner;
  }

  Value test(const Evaluator& scope, Value row, Value column, Value rows, Value columns) const {
    const Side sides[] = {{patch_.down, rows}, {{{position_, 1}}, columns}};
    return patch_.nest.test(cornerAt(scope, row, column), sides);
  }

  /// A scope for code that seldom runs. Its integers seem to depend on `natural`, so that the optimiser does not
  /// compute what follows from them before the loop, and hold that in registers throughout.
  Evaluator seldom(Value natural) const {
    const Value zero = k_.opaque(natural) >> 63;
    Evaluator scope = scope_.inner();
    for (const ir::Value value : ir::capturedBy(patch_.body)) {
      const ir::Type type = scope_.module().typeOf(value);
      if (type.isScalar() && isInteger(type.scalar) && scope_.knows(value))
        scope.bind(value, scope_[value] ^ zero.to(type.scalar));
    }
    return scope;
  }

  /// The patch's own positions start there, which may be past the end.
  void runPatch(Value ownRow, Value ownColumn, Value allPass) const {
    const Value row = patch_.grid ? min(ownRow, height_ - patch_.rows) : ownRow;
    const Value column = patch_.grid ? min(ownColumn, width_ - patch_.columns) : ownColumn;
    Evaluator corner = cornerAt(scope_, row, column);
    const Value first = corner[position_];
    const Var careful(patch_.grid ? k_.boolean(false)
                                  : first + (width_ * (patch_.rows - 1)) + patch_.columns > length_);
    k_.rarely(!allPass, [&] {
      careful.set(careful.get() | !test(seldom(first), row, column, k_.i64(patch_.rows), k_.i64(patch_.columns)));
    });
    if (!patch_.turned.empty()) careful.set(k_.ballot(careful.get()) != 0);
    corner.deferChecks(careful);
    const Values values =
        k_.choose(careful.get(), [&] { return unspecifiedOutcomes(); }, [&] { return computeOutcomes(corner); });

    std::vector<Span::Item> items;
    auto next = values.begin();
    for (int64_t i = 0; i < size(); ++i) {
      const Value isOwn = (ownRow - row <= i / patch_.columns) & (ownColumn - column <= i % patch_.columns);
      items.push_back({scope_.inner(), isOwn & !careful.get()});
      for (const ir::Value outcome : outcomes_) items.back().values.bind(outcome, *next++);
    }
    store(items, select(careful.get(), k_.i64(-1), first));
    total(items);
    exchange_.shareOut(careful.get(), (ownRow * width_) + ownColumn, k_.u32(size()),
                       [&](Value start, Value turn, Value active) { runCarefully(start, turn, active); });
  }

  /// Those of each position in turn, row by row.
  Values computeOutcomes(const Evaluator& corner) const {
    Lockstep::Scopes scopes;
    std::vector<ByAxis> moves;
    for (int64_t i = 0; i < size(); ++i) {
      ByAxis& move = moves.emplace_back(patch_.down);
      for (auto& entry : move) entry.second = entry.second * (i / patch_.columns);
      move[position_] = move[position_] + (i % patch_.columns);
      Evaluator& scope = scopes.emplace_back(corner.inner());
      for (const auto& [axis, distance] : move) scope.bind(axis, corner[axis] + distance.in(corner));
    }
    for (const ir::Value result : patch_.turned) {
      const Nest::Read& read = patch_.nest.reads().at(result);
      const Values run = exchange_.load(scope_.column(read.buffer), read.index.in(corner));
      for (const auto [scope, item] : llvm::zip_equal(scopes, run)) scope.bind(result, item);
    }
    Lockstep(patch_.nest, std::move(moves), ir::ValueSet(patch_.dense)).run(scopes, patch_.body);
    Values values;
    for (const Evaluator& scope : scopes) llvm::append_range(values, scope[outcomes_]);
    return values;
  }

  Values unspecifiedOutcomes() const {
    Values values;
    for (int64_t i = 0; i < size(); ++i) {
      for (const ir::Value outcome : outcomes_) values.push_back(k_.constant(scope_.module().scalarOf(outcome), 0));
    }
    return values;
  }

  void store(Span::Items items, Value first) const {
    for (const ir::Stmt* stmt : patch_.body.body) {
      const auto* node = stmt->as<ir::Store>();
      if (!node) continue;
      Values stored;
      for (const Span::Item& item : items) stored.push_back(item.values[node->item]);
      exchange_.store(scope_.column(stmt->results[0]), first, width_, patch_.columns, stored);
    }
  }

  void total(Span::Items items) const {
    for (const auto [i, item] : llvm::enumerate(items)) {
      totals_.add(item, 0);
      if ((i + 1) % Running::kRun == 0 || i + 1 == items.size()) totals_.flush();
    }
    totals_.accumulate(items);
  }

  /// One position of the patch whose own positions start there.
  void runCarefully(Value start, Value turn, Value active) const {
    const Value across = (turn % patch_.columns).to(Scalar::I64);
    const Value position = start + ((turn / patch_.columns).to(Scalar::I64) * width_) + across;
    if (patch_.grid)
      active = active & (start - (scope_.quotient(start, patch_.grid->width, true) * width_) + across < width_);
    Span::Item item{seldom(start), active & (position < length_)};
    item.values.bind(position_, position);
    for (const ir::Stmt* stmt : patch_.body.body) {
      if (!stmt->positional) item.values.runWhere(item.active, *stmt);
      if (const auto* node = stmt->as<ir::Store>())
        scope_.column(stmt->results[0]).storeIf(item.active, position, item.values[node->item]);
    }
    total({&item, 1});
  }

  GpuEmitter& k_;
  const Evaluator& scope_;
  const Totals& totals_;
  const Patch& patch_;
  const Tuning& tuning_;
  ir::Value position_;
  ir::Values outcomes_;
  Exchange exchange_;
  Value length_, width_, height_;
};

}  // namespace

void emitPatchedPass(GpuEmitter& k, const Prologue& prologue, const Schedule& schedule, const Totals& totals,
                     const Patch& patch, const Tuning& tuning) {
  const PatchedPass pass(k, prologue, totals, patch, tuning);
  k.branch(
      pass.isWorthwhile(), [&] { pass.run(); }, [&] { emitStreamingPass(k, prologue, schedule, totals, pass.ways()); });
}

}  // namespace pipec::codegen
