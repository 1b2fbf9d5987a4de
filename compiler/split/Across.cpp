#include "compiler/split/Across.h"

#include <llvm/ADT/ArrayRef.h>

#include <algorithm>
#include <utility>

#include "compiler/passes/Passes.h"
#include "compiler/split/Obstacle.h"
#include "compiler/split/Stages.h"
#include "compiler/split/Types.h"

namespace pipec::split {
namespace {

using namespace ir;

/// Replaces each read of those views, or of one that the copied code itself makes, by the code of its item.
class Inliner : public Rewriter {
 public:
  Inliner(Builder& builder, std::unordered_map<Value, const Stmt*> maps) : Rewriter(builder), maps_(std::move(maps)) {}

 protected:
  Values rewrite(const Stmt& stmt) override {
    const auto* at = stmt.as<At>();
    if (const auto* map = at ? factIn(maps_, mapped(at->view)) : nullptr) {
      const auto column = std::ranges::find((*map)->results, mapped(at->view)) - (*map)->results.begin();
      return {apply(*(*map)->regions[0], {mapped(at->index)})[column]};
    }
    Values results = Rewriter::rewrite(stmt);
    for (const Value view : results) {
      if (stmt.is<Map>() && m_.definedBy<Map>(view)) maps_[view] = m_.definitionOf(view);
    }
    return results;
  }

 private:
  std::unordered_map<Value, const Stmt*> maps_;
};

bool isLargePass(const Context& cx, const Stmt& stmt) {
  return stmt.is<Pass>() && cx.spaces.find(stmt.operands[0]) && cx.spaces.anyChunked(stmt.inputs);
}

/// Those of a pass, which may do nothing else, and use only their totals.
Block reductionsOf(const Stmt& pass) {
  const Block& body = pass.regions[0]->body;
  Block combines;
  for (const Stmt* stmt : body) {
    if (!stmt->positional) continue;
    const auto* combine = stmt->as<Combine>();
    const auto usesIt = [&](const Stmt* user) {
      return std::ranges::find_first_of(user->inputs, stmt->results) != user->inputs.end();
    };
    if (!combine || combine->algebra == Algebra::Sequential || std::ranges::any_of(body, usesIt)) {
      throw Obstacle(stmt->origin, kNeedsAll);
    }
    combines.push_back(stmt);
  }
  return combines;
}

/// Copies a small map or pass, with each large pass in its body replaced by loads of its totals.
class Totaller : public Rewriter {
 public:
  Totaller(Context& cx, const Stmt& outer) : Rewriter(cx.builder), cx_(cx), outer_(outer), body_(*outer.regions[0]) {
    bind(outer.inputs, cx.scope.mapped(outer.inputs));
  }

  Values emit() {
    for (const Stmt* stmt : body_.body) {
      if (isLargePass(cx_, *stmt)) defineTable(*stmt);
    }
    return cx_.guards.emit(outer_, copy(outer_));
  }

 protected:
  Values rewrite(const Stmt& stmt) override {
    const Values* table = totals_.contains(&stmt) ? &totals_.at(&stmt) : nullptr;
    if (!table) return Rewriter::rewrite(stmt);
    const Block combines = reductionsOf(stmt);
    Values totals;
    for (const Stmt* combine : combines) totals = join(std::move(totals), statesOf(combine->results).total);
    bind(totals, entryIn(*table, mapped(body_.params[0]), combines));
    return mapped(stmt.regions[0]->results);
  }

 private:
  void defineTable(const Stmt& pass) {
    const Block combines = reductionsOf(pass);
    const Block setup = passes::neededFor(body_.body, pass.inputs, [](const Stmt&) { return false; });
    for (const Stmt* stmt : setup) {
      if (stmt->positional) throw Obstacle(pass.origin, kNeedsAll);
      if (isLargePass(cx_, *stmt)) throw Obstacle(pass.origin, kSweepsTwice);
    }
    const Values share = shareOf(pass, setup);
    const auto merge = [&](const Values& left, const Values& right) {
      return tabulate(b_.compute(Op::Max, {left[0], right[0]}), setup, [&](Value position) {
        const Values earlier = entryIn(left, position, combines);
        return merged(combines, earlier, entryIn(right, position, combines));
      });
    };
    const Field field = cx_.state.addField(tableLike(m_, {share.begin() + 1, share.end()}));
    totals_[&pass] = cx_.state.define(b_, field, share, merge).total;
  }

  /// The table for this chunk. It may be empty if the chunk is.
  Values shareOf(const Stmt& pass, const Block& setup) {
    const Values inputs = mapped(outer_.inputs);
    bind(outer_.inputs, cx_.knownIn(cx_.spaceOf(pass.operands[0]), inputs));
    const Value length = b_.select(cx_.guards.forChunk({&outer_}), mapped(outer_.operands[0]), b_.integer(0));
    Values share = tabulate(length, setup, [&](Value) { return emitShares(cx_, *this, pass); });
    bind(outer_.inputs, inputs);
    return share;
  }

  /// A length and some buffers. The code for each entry follows the setup for its position.
  Values tabulate(Value length, const Block& setup, const std::function<Values(Value position)>& entry) {
    const Values views = b_.map(length, [&](Value position) {
      bind(body_.params, {position});
      run(setup);
      return entry(position);
    });
    return join({length}, b_.materialize(views, length));
  }

  /// Past its end, a table holds identities.
  Values entryIn(const Values& table, Value position, const Block& combines) {
    Values identity;
    for (const Stmt* combine : combines) identity = join(std::move(identity), mapped(combine->as<Combine>()->initial));
    const Values entry = b_.at({table.begin() + 1, table.end()}, position);
    return b_.select(b_.compute(Op::Lt, {position, table[0]}), entry, identity);
  }

  Values merged(const Block& combines, const Values& left, const Values& right) {
    Values both;
    for (const Stmt* stmt : combines) {
      const Combine& combine = *stmt->as<Combine>();
      const auto own = [&](const Values& entry) {
        return Values(llvm::ArrayRef(entry).slice(both.size(), combine.initial.size()));
      };
      both.append(apply(combine.op, join(own(left), own(right))));
    }
    return both;
  }

  Context& cx_;
  const Stmt& outer_;
  const Region& body_;
  std::unordered_map<const Stmt*, Values> totals_;  ///< The table for all chunks, by the large pass.
};

}  // namespace

Values Across::emit(const Stmt& stmt) {
  const Module& module = cx_.builder.module();
  const Stmt& own = exposed(stmt);
  bool hasLargeRows = false;
  for (const Stmt* inner : own.regions[0]->body) {
    if (!cx_.spaces.anyChunked(inner->inputs) || isLargePass(cx_, *inner)) continue;
    if (!stmt.is<Map>() || !inner->is<Map>() || !cx_.spaces.find(inner->operands[0])) {
      throw Obstacle(inner->origin, kNeedsAll);
    }
    hasLargeRows = true;
  }
  if (cx_.spaces.anyChunked(own.regions[0]->results)) cx_.refuse(kNeedsAll);
  if (!hasLargeRows) return Totaller(cx_, own).emit();

  // A cut of its own keeps any other reader from it.
  Values standIns;
  for (const Value view : stmt.results) {
    deferred_[view] = &own;
    cx_.spaces.columns[view] = {view};
    standIns.push_back(emptyLike(cx_.builder, module.typeOf(view)));
  }
  return standIns;
}

const Stmt& Across::exposed(const Stmt& stmt) {
  Module& module = cx_.builder.module();
  Builder b(module);
  Node node = stmt.node;
  Region& body = *partsOf(node).regions[0];
  body = b.overPositions([&](Value position) { return Inliner(b, deferred_).apply(body, {position}); });
  body = passes::withoutDeadCode(module, body);
  body = b.overPositions(
      [&](Value position) { return apply(b, passes::withNestedPassesFused(module, body), {position}); });
  body = passes::withoutDeadCode(module, body);
  return *module.add(std::move(node), stmt.results);
}

}  // namespace pipec::split
