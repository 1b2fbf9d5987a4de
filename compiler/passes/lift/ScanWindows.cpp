// The method of van Herk, and of Gil and Werman. The long array is cut into blocks as long as a window, so a window is
// the end of one block and the start of the next. A scan backwards gives all the ends, a scan forwards all the starts,
// and one more use of the operator joins them. Nothing is subtracted, so it serves any associative operator, and a
// total of floats holds only its own window's items.
#include <algorithm>
#include <map>

#include "compiler/ir/Guard.h"
#include "compiler/ir/Phases.h"
#include "compiler/ir/Sums.h"
#include "compiler/ir/Tuning.h"
#include "compiler/passes/Passes.h"
#include "compiler/passes/Restart.h"
#include "compiler/passes/Work.h"
#include "compiler/passes/lift/Windows.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;
using Window = Windows::Window;

/// For each `Combine`, the narrow form of a state.
using Parts = std::map<Value, Values>;

enum class Direction : uint8_t { Backwards, Forwards };

bool mayGoAstray(const Block& block) { return effectsOf(block).fails || effectsOf(block).loops; }

/// The sliding passes of a body that only reduce, and whose items may be computed before the rest of it runs.
std::vector<Window> reductionsOf(const Module& module, const Windows& windows, const Region& body) {
  std::vector<Window> reductions = windows.all();
  std::erase_if(reductions, [&](const Window& window) {
    const Phases phases = phasesOf(window.pass().body);
    const auto writes = [](const Stmt* stmt) { return stmt->positional && !stmt->is<Combine>(); };
    const bool isCheckedFirst = window.stmt->effects.loops && effectsOf(body.body).fails;
    return phases.depth > 0 || phases.sequential || std::ranges::any_of(window.pass().body.body, writes) ||
           isCheckedFirst || windows.definesAnyOf({window.pass().length}) ||
           (window.inBranch && (mayGoAstray({window.stmt}) || mayGoAstray(window.before)));
  });
  // With another long pass left for each window, lifting balances the work better.
  const ValueSet varying = varyingIn(body);
  const std::function<bool(const Stmt*)> isLeft = [&](const Stmt* stmt) {
    if (!stmt->is<If>()) {
      return stmt->effects.passes && workOf(module, *stmt, varying) >= kLooping &&
             std::ranges::count(reductions, stmt, &Window::stmt) == 0;
    }
    return std::ranges::any_of(stmt->regions,
                               [&](const Region* arm) { return std::ranges::any_of(arm->body, isLeft); });
  };
  return std::ranges::any_of(body.body, isLeft) ? std::vector<Window>{} : reductions;
}

/// Copies the code of an item, with scans for its reductions.
class Scanner : public Guarded {
 public:
  /// Without `isFirst`, the pass is one block.
  Scanner(Builder& builder, Value inside, Direction direction, Value isFirst)
      : Guarded(builder, inside), inside_(inside), direction_(direction), isFirst_(isFirst) {}

  Parts parts;

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (!stmt.is<Combine>() || nested()) return Guarded::rewrite(stmt);
    Combine scan = std::get<Combine>(copy(stmt));
    scan.guard = b_.compute(Op::And, {inside_, scan.guard});
    if (direction_ == Direction::Backwards && scan.algebra == Algebra::Associative) scan.op = swapped(scan.op);
    const States states = isFirst_ ? restartedAt(b_, scan, isFirst_) : statesOf(b_.emit(scan));
    parts[stmt.results[0]] = narrowed(b_, scan.sums, direction_ == Direction::Backwards ? states.after : states.before);
    return m_.zerosLike(stmt.results);
  }

 private:
  Region swapped(const Region& op) {
    return b_.operatorRegion(m_.typesOf(op.params), [&](Values params) {
      std::ranges::rotate(params, params.begin() + std::ssize(op.results));
      return ir::apply(b_, op, params);
    });
  }

  Value inside_;
  Direction direction_;
  Value isFirst_;
};

/// Copies the map's body, with the two parts of each window joined in place of its pass.
class Joiner : public Guarded {
 public:
  Joiner(Builder& builder, Value inside, const std::vector<Window>& windows, const Parts& ends, const Parts& starts)
      : Guarded(builder, inside), windows_(windows), ends_(ends), starts_(starts) {}

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (std::ranges::count(windows_, &stmt, &Window::stmt) == 0) return Guarded::rewrite(stmt);
    const Region& body = *stmt.regions[0];
    for (const Stmt* inner : body.body) {
      if (!inner->is<Combine>()) continue;
      const auto isNoRoot = [](const Stmt&) { return false; };
      run(neededFor(body.body, capturedBy(inner->as<Combine>()->op), isNoRoot));
      bind(statesOf(inner->results).total, joined(*inner));
    }
    return mapped(body.results);
  }

 private:
  Values joined(const Stmt& stmt) {
    const Combine& combine = *stmt.as<Combine>();
    const Values both = join(ends_.at(stmt.results[0]), starts_.at(stmt.results[0]));
    // The one rounding is that which the bound on totals leaves for an `init`, or for a product, which excludes one.
    return combine.sums.empty() ? apply(combine.op, both) : widened(b_, combine.sums, {b_.compute(Op::Add, both)});
  }

  const std::vector<Window>& windows_;
  const Parts& ends_;
  const Parts& starts_;
};

/// Emits the scans for a map whose reductions of windows all have one length.
class Blocks {
 public:
  Blocks(Builder& builder, const Map& map, const Windows& windows, std::vector<Window> reductions)
      : b_(builder),
        map_(map),
        windows_(windows),
        reductions_(std::move(reductions)),
        length_(reductions_[0].pass().length),
        width_(b_.compute(Op::Max, {length_, b_.integer(1)})),
        blocks_(plus(b_.compute(Op::FloorDiv, {plus(map.length, -1), width_}), 1)) {}

  /// Each block is a row, which can stay on chip.
  Values asRows(const TopLevel& top) const {
    const Region row = b_.overPositions([&](Value block) {
      const Values buffers = scan(b_.compute(Op::Mul, {block, width_}), width_, width_, /*restarts=*/false);
      return b_.map(width_, [&](Value index) { return b_.at(buffers, index); });
    });
    return top.storeRows({blocks_, row}, width_);
  }

  /// Inside a row, the scans go over all its blocks.
  Values inPlace() const {
    return scan(b_.integer(0), b_.compute(Op::Mul, {blocks_, width_}), map_.length, /*restarts=*/true);
  }

 private:
  Value plus(Value value, int64_t constant) const { return b_.compute(Op::Add, {value, b_.integer(constant)}); }

  /// Emits buffers for `count` windows from `first` on, which start in the whole blocks of so many `items`.
  Values scan(Value first, Value items, Value count, bool restarts) const {
    const Value last = plus(items, -1);
    const auto isFirst = [&](Value position) {
      return restarts ? b_.compute(Op::Eq, {b_.compute(Op::Mod, {position, width_}), b_.integer(0)}) : Value{};
    };
    Parts ends;
    const Values buffers = b_.pass(items, [&](Value position) {
      const Value index = b_.compute(Op::Sub, {b_.compute(Op::Add, {first, last}), position});
      ends = partsAt(index, Direction::Backwards, isFirst(position));
      Values fields;
      for (const auto& part : ends) fields.append(part.second);
      return b_.store(position, fields);
    });
    return b_.pass(count, [&](Value position) {
      const Value window = b_.compute(Op::Add, {first, position});
      const Parts starts = partsAt(b_.compute(Op::Add, {window, width_}), Direction::Forwards, isFirst(position));
      const Value* buffer = buffers.begin();
      for (auto& part : ends) {
        for (Value& field : part.second) field = b_.at(*buffer++, b_.compute(Op::Sub, {last, position}));
      }
      const bool mayBeAbsent = !restarts && mayGoAstray(map_.body.body);
      const Value exists = mayBeAbsent ? b_.compute(Op::Lt, {window, map_.length}) : b_.boolean(true);
      return b_.store(position, Joiner(b_, exists, reductions_, ends, starts).apply(map_.body, {window}));
    });
  }

  Parts partsAt(Value index, Direction direction, Value isFirst) const {
    Parts parts;
    for (const Window& window : reductions_) {
      Value inside = b_.compute(Op::Lt, {b_.integer(0), length_});
      // Items past the end reach only windows that do not exist.
      if (direction == Direction::Forwards && mayGoAstray({window.stmt})) {
        const Value end = b_.compute(Op::Add, {plus(map_.length, -1), width_});
        inside = b_.compute(Op::And, {inside, b_.compute(Op::Lt, {index, end})});
      }
      Scanner scanner(b_, inside, direction, isFirst);
      windows_.bindItem(scanner, b_, window, index);
      parts.merge(scanner.parts);
    }
    return parts;
  }

  Builder& b_;
  const Map& map_;
  const Windows& windows_;
  std::vector<Window> reductions_;
  Value length_, width_, blocks_;
};

/// Emits buffers with the map's items. Windows of each further length are reduced first, and stored.
Values fillByBlocks(Builder& b, Map map, const TopLevel* top) {
  Module& module = b.module();
  const Windows windows(module, map.body);
  const std::vector<Window> reductions = reductionsOf(module, windows, map.body);
  if (reductions.empty()) return storeEach(b, map, top);
  const auto hasOtherLength = [&](const Window& window) { return window.pass().length != reductions[0].pass().length; };
  const auto other = std::ranges::find_if(reductions, hasOtherLength);
  if (other == reductions.end()) {
    const Blocks blocks(b, map, windows, reductions);
    return top ? blocks.asRows(*top) : blocks.inPlace();
  }
  Region part{map.body.params, other->before, other->stmt->results};
  part.body.push_back(other->stmt);
  const Values totals = fillByBlocks(b, {map.length, part, map.once}, top);
  map.body = b.overPositions([&](Value at) { return Reloader(b, part.results, totals, at).apply(map.body, {at}); });
  return fillByBlocks(b, std::move(map), top);
}

/// Scans take memory for each item, which a huge generated array must not.
Value whenAffordable(Builder& b, const Map& map, const Pass& pass, const TopLevel* top) {
  const Module& module = b.module();
  if (isBounded(module, map.length, map.body) && isBounded(module, pass.length, pass.body)) return b.boolean(true);
  const Value limit = b.integer(top ? tuning::kLongestStoredAtTopLevel : tuning::kLongestStoredUnbounded);
  return b.compute(Op::Le, {b.compute(Op::Max, {map.length, pass.length}), limit});
}

}  // namespace

std::optional<Values> scanWindows(Builder& builder, const Map& map, bool whole, const TopLevel* top) {
  Module& module = builder.module();
  if (Windows(module, map.body).all().empty()) return std::nullopt;
  Map ready = map;
  ready.body = withoutDeadCode(module, map.body);
  ready.body = top ? top->hoist(map.length, ready.body) : hoistInvariants(builder, map.length, ready.body);
  // Fused, a filter is the guard of a reduction. But windows of two lengths would become one pass that does not slide.
  if (holds<Store>(ready.body.body)) ready.body = withoutDeadCode(module, withNestedPassesFused(module, ready.body));
  const std::vector<Window> reductions = reductionsOf(module, Windows(module, ready.body), ready.body);
  Value condition = builder.boolean(!reductions.empty());
  for (const Window& window : reductions)
    condition = builder.compute(Op::And, {condition, whenAffordable(builder, ready, window.pass(), top)});
  if (module.constantOf(condition) == 0) return std::nullopt;
  return storedView(builder, ready, condition, whole,
                    [&](const Map& quiet) { return fillByBlocks(builder, quiet, top); });
}

}  // namespace pipec::passes::lift
