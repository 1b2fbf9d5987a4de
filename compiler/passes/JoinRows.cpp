// Stages that each need a total of the same short rows, as softmax does, would each read all rows from memory. Run row
// by row in one pass, only the first does, and the others find the row in the cache.
#include <algorithm>

#include "compiler/ir/Rewriter.h"
#include "compiler/ir/RowPass.h"
#include "compiler/ir/Tuning.h"
#include "compiler/passes/Merge.h"
#include "compiler/passes/Passes.h"

namespace pipec::passes {
namespace {

using namespace ir;

/// Copies the body of a pass over all the rows' items, for an item whose row is known.
class InRow : public Rewriter {
 public:
  InRow(Builder& builder, const Pass& flat, Value width, Value row)
      : Rewriter(builder), flat_(flat), width_(width), row_(row) {}

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (!stmt.results.empty() && findsRow(stmt.results[0])) return {row_};
    Node node = copy(stmt);
    if (auto* store = std::get_if<Store>(&node); store && !store->slots) store->slots = flat_.length;
    return b_.emit(std::move(node));
  }

 private:
  bool findsRow(Value value) const {
    const Values* division = m_.operandsOf(value, Op::FloorDiv);
    if (!division || (*division)[0] != flat_.body.params[0]) return false;
    const Values* greater = m_.operandsOf((*division)[1], Op::Max);
    return (*division)[1] == width_ || (greater && *greater == Values{width_, b_.integer(1)});
  }

  const Pass& flat_;
  Value width_, row_;
};

/// The pass over items as one over their rows, with the same results.
Pass byRows(Module& module, const Pass& flat, Value rows, Value width) {
  Builder b(module);
  return {rows, b.overPositions([&](Value row) {
            const Value start = b.compute(Op::Mul, {row, width});
            const Value length = b.compute(Op::Min, {b.compute(Op::Sub, {flat.length, start}), width});
            const Region items = b.overPositions([&](Value index) {
              return InRow(b, flat, width, row).apply(flat.body, {b.compute(Op::Add, {index, start})});
            });
            return b.emit(Pass{length, hoistInvariants(b, length, items), Pass::Sharing{start}});
          })};
}

/// Passes that can run as one.
class Chain {
 public:
  Chain(Module& module, const Stmt& first)
      : module_(module), stages_{&first}, joined_(&first), width_(widthOf(module, *first.regions[0])) {}

  Value width() const { return width_; }
  const Block& stages() const { return stages_; }
  const Stmt& joined() const { return *joined_; }

  bool extend(const Stmt& next) {
    const auto* pass = next.as<Pass>();
    if (!pass || !onlyStores(pass->body)) return false;
    const Value rows = joined_->as<Pass>()->length;
    const bool shares = !sharedPassesOf(pass->body).empty();
    if (shares && (pass->length != rows || widthOf(module_, pass->body) != width_)) return false;
    const bool isFlat = !effectsOf(pass->body.body).passes && isAtMostProduct(module_, pass->length, rows, width_);
    if (pass->length != rows && !isFlat) return false;

    const Stmt& later = pass->length == rows ? next : *module_.add(byRows(module_, *pass, rows, width_), {});
    const auto alignment = align(module_, *joined_, later);
    if (std::holds_alternative<Obstacle>(alignment)) return false;
    Merged merged = Merger(module_).merge(*joined_, later, std::get<Alignment>(alignment));
    joined_ = module_.add(std::move(merged.pass), join(joined_->results, next.results));
    stages_.push_back(&next);
    return true;
  }

 private:
  Module& module_;
  Block stages_;
  const Stmt* joined_;
  Value width_;
};

class Joiner : public Rewriter {
 public:
  using Rewriter::Rewriter;

  /// A chain waits for its next stage, while statements that do not need it go ahead.
  void join(const Block& block) {
    std::optional<Chain> chain;
    for (const Stmt* stmt : block) {
      const bool follows = chain && uses(*stmt, chain->joined());
      if (follows && chain->extend(*stmt)) continue;
      const bool starts = stmt->is<Pass>() && widthOf(m_, *stmt->regions[0]);
      const bool mayGoAhead = stmt->effects.speculatable() || stmt->is<Check>();
      if (follows || starts || !mayGoAhead) emit(chain);
      starts ? void(chain.emplace(m_, *stmt)) : run({stmt});
    }
    emit(chain);
  }

 protected:
  Values rewriteRegion(const Stmt& owner, const Region& region, const Values& params) override {
    if (nested() || !owner.effects.passes) return apply(region, params);
    bind(region.params, params);
    join(region.body);
    return mapped(region.results);
  }

 private:
  void emit(std::optional<Chain>& chain) {
    if (!chain) return;
    const Values& results = chain->joined().results;
    const auto inTurn = [&](const Block& stages) { return run(stages), mapped(results); };
    const Value isShort = chain->stages().size() == 1
                              ? b_.boolean(false)
                              : b_.compute(Op::Le, {mapped(chain->width()), b_.integer(tuning::kMaxJoinedWidth)});
    bind(results,
         b_.branch(isShort, [&] { return inTurn({&chain->joined()}); }, [&] { return inTurn(chain->stages()); }));
    chain.reset();
  }
};

}  // namespace

void joinRows(Module& module) {
  bool hasRows = false;
  walk(module.body, [&](const Stmt& stmt) { hasRows |= stmt.is<Pass>() && stmt.as<Pass>()->sharing; });
  if (!hasRows) return;
  Builder builder(module);
  Joiner(builder).join(module.body);
  module.body = builder.finish();
}

}  // namespace pipec::passes
