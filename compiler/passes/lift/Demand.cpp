// Each index of a read can tell apart the positions of one loop around it. Any further loop repeats the read.
#include "compiler/passes/lift/Demand.h"

#include <algorithm>
#include <deque>
#include <ranges>

#include "compiler/ir/Linear.h"
#include "compiler/ir/Tuning.h"
#include "compiler/ir/ValueSet.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

/// So many reads of one view are surely enough to decide by.
constexpr size_t kMostReads = 64;
/// What a loop counts as if it moves the index in a way that may or may not come back to the same items.
constexpr double kPerhapsRepeats = 2;

/// A map, a pass or a loop that encloses some code.
struct Frame {
  const Frame* outer = nullptr;
  const Stmt* owner = nullptr;
  Value first;  ///< The position, or else the first of the body's own values.
  int64_t rounds = INT64_MAX;
  int depth = 0;
  double weight = 1;  ///< Of a row that only passes on one item of each of other rows: how often its own are read.
};

struct Read {
  Values indices;  ///< Of the row, and then in the row.
  const Frame* frame = nullptr;
  int branches = 0;      ///< How many enclose it.
  double withinRow = 1;  ///< The repeats that lie inside the fetch of the row.
};

/// What one read comes to.
struct Count {
  double times = 0;
  size_t loops = 0;
  bool inLongLoop = false;
  const Frame* lookedUpIn = nullptr;
  const Frame* gatheredIn = nullptr;  ///< The outermost loop, if one inside it looks items up.
};

class Nest {
 public:
  /// The loops around the read that lie deeper than `depth`.
  Nest(const Module& module, const Read& read, int depth) {
    for (const Frame* frame = read.frame; frame->depth > depth; frame = frame->outer) loops_.push_back(frame);
    if (loops_.empty()) return;
    for (const Value index : read.indices)
      indices_.push_back(linearize(module, index, [&](Value term) { return term > loops_.back()->first; }));
  }

  Count count(int64_t length) const {
    if (loops_.empty()) return {};
    Count count{1, loops_.size()};
    std::vector<const Frame*> others = loops_;
    std::vector<const Linear*> scattered;
    for (const Linear& index : indices_) {
      const auto rounds = [&](const Frame* loop) { return steps(index, *loop) ? loop->rounds : -1; };
      const auto own = std::ranges::max_element(others, {}, rounds);
      if (own != others.end() && rounds(*own) >= 0) {
        others.erase(own);
      } else {
        scattered.push_back(&index);
      }
    }
    for (const Linear* index : scattered) {
      const auto own = std::ranges::find_if(others, [&](const Frame* loop) { return moves(*index, *loop); });
      if (own == others.end()) continue;
      const bool isLookup = *own == loops_.back() && !(*own)->owner->is<Loop>() && (*own)->rounds > tuning::kShortRow;
      if (isLookup && index == &indices_.front()) count.lookedUpIn = *own;
      if (*own != loops_.back() && !loops_.back()->owner->is<Loop>() && indices_.size() == 1)
        count.gatheredIn = loops_.back();
      others.erase(own);
    }
    if (others.size() == loops_.size()) return {0, loops_.size()};  // It is one item, and hoisted.
    for (const Frame* loop : others) {
      count.times *= repeatsOf(*loop);
      count.inLongLoop |= loop->rounds > tuning::kShortRow;
    }
    double reads = 1;
    for (const Frame* loop : loops_) reads *= static_cast<double>(loop->rounds);
    if (reads <= tuning::kLongestStoredUnbounded && indices_.size() == 1)
      count.times = std::min(count.times, reads / static_cast<double>(std::max<int64_t>(length, 1)));
    return count;
  }

 private:
  static bool steps(const Linear& index, const Frame& loop) {
    return !loop.owner->is<Loop>() && index.factors.contains(loop.first);
  }

  static bool moves(const Linear& index, const Frame& loop) {
    return !index.factors.empty() && index.factors.rbegin()->first >= loop.first;
  }

  double repeatsOf(const Frame& loop) const {
    const auto isPosition = [&](Value term) { return std::ranges::count(loops_, term, &Frame::first) > 0; };
    const auto mayNotRepeat = [&](const auto& term) {
      if (term.first == loop.first) return loop.owner->is<Loop>() || std::abs(term.second) > 1;
      return term.first > loop.first && !isPosition(term.first);
    };
    const bool isInnermost = std::ranges::none_of(indices_, [&](const Linear& index) { return moves(index, loop); });
    const bool unsure = isInnermost || std::ranges::any_of(indices_, [&](const Linear& index) {
                          return std::ranges::any_of(index.factors, mayNotRepeat);
                        });
    return std::min(static_cast<double>(loop.rounds), unsure ? kPerhapsRepeats : tuning::kMostRepeats);
  }

  std::vector<const Frame*> loops_;  ///< The innermost first.
  std::vector<Linear> indices_;
};

/// Adds the views whose items loop, or come from views whose items do. Gives whether the block has such code.
bool findLooping(const Module& module, const Block& block, ValueSet& looping) {
  bool any = false;
  for (const Stmt* stmt : block) {
    bool loops = stmt->is<Pass>() || stmt->is<Loop>() || looping.hasAnyOf(stmt->operands);
    for (const Region* region : stmt->regions)
      loops |= findLooping(module, region->body, looping) || looping.hasAnyOf(region->results);
    for (const Value result : stmt->results) {
      if (loops && module.typeOf(result).isView()) looping.add(result);
    }
    any |= loops;
  }
  return any;
}

}  // namespace

/// Goes backwards, so that it has seen all the reads of a view when it comes to its definition.
class Demands::Counter {
 public:
  Counter(Demands& result, const Module& module) : result_(result), m_(module) {
    findLooping(m_, m_.body, looping_);
    scan(m_.body, frames_.emplace_back(), 0);
  }

 private:
  void scan(const Block& block, const Frame& frame, int branches) {
    for (const Stmt* stmt : block | std::views::reverse) {
      const auto* at = stmt->as<At>();
      if (stmt->is<Map>() || stmt->is<Flatten>() || (at && m_.typeOf(stmt->results[0]).isView()))
        result_.demands_[stmt] = summarise(*stmt, frame, branches);
      if (at) {
        noteRead(*at, stmt->results[0], {{at->index}, &frame, branches});
      } else {
        noteOtherUses(*stmt);
      }
      for (const Region* region : stmt->regions)
        scan(region->body, frameOf(*stmt, *region, frame), branches + (stmt->is<Map>() || stmt->is<Pass>() ? 0 : 1));
    }
  }

  const Frame& frameOf(const Stmt& owner, const Region& region, const Frame& outer) {
    if (region.params.empty() || owner.positional) return outer;
    Frame frame{&outer, &owner, region.params[0], INT64_MAX, outer.depth + 1};
    if (owner.is<Map>() || owner.is<Pass>()) frame.rounds = std::max<int64_t>(m_.boundsOf(owner.operands[0]).most, 0);
    if (owner.is<Map>() && std::ranges::all_of(region.body, &Stmt::is<At>)) frame.weight = itemTimes_[&owner];
    return frames_.emplace_back(frame);
  }

  void add(Value view, Read read) {
    std::vector<Read>& reads = reads_[view];
    if (reads.size() < kMostReads) reads.push_back(std::move(read));
  }

  void noteRead(const At& at, Value result, const Read& read) {
    add(at.view, read);
    if (m_.typeOf(result).rank != 1) return;
    for (const Read& inner : reads_[result]) {
      const double within = Nest(m_, inner, read.frame->depth).count(INT64_MAX).times;
      add(at.view, {join(read.indices, inner.indices), inner.frame, inner.branches, std::max(within, 1.0)});
    }
    if (escaping_.has(result)) wholeRows_[at.view].push_back(read);
  }

  void noteOtherUses(const Stmt& stmt) {
    escaping_.add(stmt.operands);
    if (stmt.is<Flatten>()) flattened_.add(stmt.operands);
    for (const Region* region : stmt.regions) escaping_.add(region->results);
    const auto* compute = stmt.as<Compute>();
    for (const auto [i, result] : llvm::enumerate(stmt.results)) {
      if (!m_.typeOf(result).isView()) continue;
      Values choices;
      if (const auto* branch = stmt.as<If>()) choices = {branch->then.results[i], branch->otherwise.results[i]};
      if (compute) choices = {compute->operands[1], compute->operands[2]};
      for (Read read : reads_[result]) {
        read.branches = INT32_MAX;
        for (const Value choice : choices) add(choice, read);
      }
    }
  }

  Demand summarise(const Stmt& stmt, const Frame& frame, int branches) {
    Demand demand;
    const Value length = stmt.is<Map>() ? stmt.as<Map>()->length : stmt.is<Flatten>() ? stmt.results[0] : Value{};
    ValueSet indices;
    size_t places = 0;
    for (const Value view : llvm::drop_begin(stmt.results, stmt.is<Flatten>() ? kFirstFlatColumn : 0)) {
      demand.loops |= looping_.has(view);
      demand.escapes |= escaping_.has(view);
      if (m_.typeOf(view).rank == 2) demand.timesAcrossRows = std::max(demand.timesAcrossRows, countItems(view, frame));
      for (const Read& read : reads_[view]) {
        if (read.indices.size() > 1 || read.frame->depth <= frame.depth || !indices.add(read.indices[0])) continue;
        const Count count = Nest(m_, read, frame.depth).count(length ? m_.boundsOf(length).most : INT64_MAX);
        demand.times += count.times;
        demand.repeated |= ++places > 1 || count.loops > 1;
        demand.inLongLoop |= count.inLongLoop && count.times > 1;
        demand.whole |= count.loops == 1 && read.branches == branches && readsAll(read, length);
        if (count.lookedUpIn && looping_.has(view)) noteLookup(stmt, *count.lookedUpIn->owner, demand);
        demand.gathered |=
            count.gatheredIn && length && similarLengths(m_, count.gatheredIn->owner->operands[0], length);
      }
    }
    return demand;
  }

  bool readsAll(const Read& read, Value length) const {
    const Stmt& reader = *read.frame->owner;
    const Demand* demand = result_.of(reader);
    return (reader.is<Pass>() || (demand && demand->whole)) && read.indices[0] == read.frame->first &&
           reader.operands[0] == length;
  }

  void noteLookup(const Stmt& view, const Stmt& reader, Demand& demand) {
    if (!reader.is<Map>() && !reader.is<Pass>()) return;
    demand.lookedUp = true;
    if (Block& views = result_.lookups_[&reader]; !llvm::is_contained(views, &view)) views.push_back(&view);
  }

  /// For a view of rows, `Demand::timesAcrossRows`.
  double countItems(Value rows, const Frame& frame) {
    double all = 0;
    std::unordered_map<Value, double> byFetch;
    for (const Read& read : reads_[rows]) {
      if (read.indices.size() != 2) continue;
      // A row that is read across, as by `transpose`, is the one worth storing: its items lie along memory.
      const bool across = read.indices[0] == read.frame->first;
      const double times =
          Nest(m_, read, frame.depth).count(INT64_MAX).times * (across ? std::max(read.frame->weight, 1.0) : 1);
      all += times;
      byFetch[read.indices[0]] = std::max(byFetch[read.indices[0]], times / read.withinRow);
    }
    for (const Read& read : wholeRows_[rows]) {
      double& times = byFetch[read.indices[0]];
      times = std::max(times, Nest(m_, read, frame.depth).count(INT64_MAX).times);
    }
    if (const auto* map = m_.definedBy<Map>(rows)) {
      double& times = itemTimes_[m_.definitionOf(map->body.results[m_.positionOf(rows)])];
      times = std::max(times, all);
    }
    double across = flattened_.has(rows) ? 1 : 0;
    for (const auto& fetch : byFetch) across += fetch.second;
    return across;
  }

  Demands& result_;
  const Module& m_;
  std::deque<Frame> frames_;
  std::unordered_map<Value, std::vector<Read>> reads_;
  std::unordered_map<Value, std::vector<Read>> wholeRows_;  ///< The fetches of rows that are handed on.
  std::unordered_map<const Stmt*, double> itemTimes_;       ///< By the map that makes a row of a view of rows.
  ValueSet looping_, escaping_, flattened_;
};

Demands::Demands(const Module& module) { const Counter counter(*this, module); }

const Demand* Demands::of(const Stmt& stmt) const {
  const auto found = demands_.find(&stmt);
  return found == demands_.end() ? nullptr : &found->second;
}

const Block& Demands::lookedUpBy(const Stmt& reader) const {
  static const Block kNone;
  const auto found = lookups_.find(&reader);
  return found == lookups_.end() ? kNone : found->second;
}

}  // namespace pipec::passes::lift
