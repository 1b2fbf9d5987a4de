#include "compiler/passes/lift/Lift.h"

#include <algorithm>

#include "compiler/ir/Guard.h"
#include "compiler/ir/Linear.h"
#include "compiler/ir/Monoid.h"
#include "compiler/ir/Phases.h"
#include "compiler/ir/Tuning.h"
#include "compiler/passes/Passes.h"
#include "compiler/passes/lift/Choice.h"
#include "compiler/passes/lift/Columns.h"
#include "compiler/passes/lift/Lifted.h"
#include "compiler/passes/lift/Preferences.h"
#include "compiler/passes/lift/Serial.h"
#include "compiler/passes/lift/Teams.h"
#include "compiler/passes/lift/Totals.h"

namespace pipec::passes {
namespace {

using namespace ir;
using namespace lift;

bool stores(const Module& module, const Stmt& stmt) {
  return !std::ranges::all_of(module.typesOf(stmt.results), &Type::isScalar);
}

/// A fold that stores nothing is as parallel as it can be where it stands.
bool gainsByLifting(const Module& module, const Stmt& stmt) {
  if (!stmt.is<Pass>()) return stmt.is<Sort>() || stmt.is<Claim>();
  return stores(module, stmt) || (!stmt.results.empty() && !phasesOf(*stmt.regions[0]).sequential);
}

/// Whether the statement gains by lifting, or is a branch around one that does.
bool holdsLiftable(const Module& module, const Stmt& stmt) {
  if (!stmt.is<If>()) return gainsByLifting(module, stmt);
  return std::ranges::any_of(stmt.regions, [&](const Region* arm) {
    return std::ranges::any_of(arm->body, [&](const Stmt* inner) { return holdsLiftable(module, *inner); });
  });
}

/// Brings passes out of branches, with a length of zero in the rows that do not take them. A buffer that such
/// a branch yielded becomes a view.
class BranchOpener : public ViewReader {
 public:
  using ViewReader::ViewReader;

  Values open(const Region& region, const Values& arguments, Value guard) {
    bind(region.params, arguments);
    for (const Stmt* stmt : region.body) {
      if (stmt->is<If>() && holdsLiftable(m_, *stmt)) {
        bind(stmt->results, open(*stmt->as<If>(), guard));
      } else {
        bind(stmt->results, stmt->is<Load>() ? rewrite(*stmt) : emitWhere(b_, guard, *stmt, copy(*stmt)));
      }
    }
    return mapped(region.results);
  }

 private:
  Values open(const If& branch, Value guard) {
    const Value condition = mapped(branch.condition);
    const Values then = open(branch.then, {}, b_.compute(Op::And, {guard, condition}));
    return b_.select(condition, then, open(branch.otherwise, {}, b_.compute(Op::And, {guard, b_.negation(condition)})));
  }
};

class Replacer : public ViewReader {
 public:
  Replacer(Builder& builder, const Stmt& lifted, const Replacement& replacement)
      : ViewReader(builder), lifted_(lifted), replacement_(replacement) {}

 protected:
  Values rewrite(const Stmt& stmt) override {
    return &stmt == &lifted_ ? replacement_(*this) : ViewReader::rewrite(stmt);
  }

 private:
  const Stmt& lifted_;
  const Replacement& replacement_;
};

class Lifter {
 public:
  Lifter(Builder& builder, Value rows, Region body)
      : b_(builder), m_(builder.module()), rows_(rows), body_(std::move(body)), bounded_(walksBuffer(m_, body_)) {}

  Region byTeams() {
    const RowCode code(b_, rows_, body_.params[0], body_.body);
    const auto wantsTeam = [&](const Stmt* stmt) {
      return gainsByLifting(m_, *stmt) && (stores(m_, *stmt) || walksOwnStretch(code, m_, *stmt->regions[0]));
    };
    const auto otherwise = [&](const Region& part) { return Lifter(b_, rows_, part).oneByOne(); };
    const std::optional<Region> rest =
        std::ranges::any_of(body_.body, wantsTeam) ? withTotalsByTeams(b_, rows_, body_, otherwise) : std::nullopt;
    return rest ? fixRounding(b_, withoutDeadCode(m_, *rest)) : oneByOne();
  }

  Region leadingLoops() {
    const auto leads = [&] {
      const auto first = std::ranges::find_if(body_.body, [](const Stmt* stmt) { return stmt->effects.passes; });
      return first != body_.body.end() && storesByLoops(m_, **first);
    };
    while (leads() && liftFirst()) {
    }
    return body_;
  }

  Region oneByOne() {
    while (liftFirst()) {
    }
    return fixRounding(b_, body_);
  }

 private:
  void rewrite(const std::function<Values(Value row)>& fill) { body_ = withoutDeadCode(m_, b_.overPositions(fill)); }

  bool liftFirst() {
    // In the body of a pass, what follows from its own running states is known only there.
    std::unordered_set<Value> running;
    Block before;
    for (const Stmt* stmt : body_.body) {
      if (stmt->positional || std::ranges::any_of(stmt->inputs, [&](Value v) { return running.contains(v); })) {
        running.insert(stmt->results.begin(), stmt->results.end());
        continue;
      }
      const Replacement replacement =
          gainsByLifting(m_, *stmt) ? lift({b_, rows_, body_.params[0], before}, *stmt) : nullptr;
      if (replacement) {
        rewrite([&](Value row) { return Replacer(b_, *stmt, replacement).apply(body_, {row}); });
        return true;
      }
      before.push_back(stmt);
    }
    return false;
  }

  /// Nothing if the statement must stay.
  Replacement lift(const RowCode& code, const Stmt& stmt) {
    if (startsLoop(stmt)) return nullptr;
    const auto isNestedBuffer = [&](Value v) { return code.defines(v) && m_.typeOf(v).stored; };
    if (std::ranges::any_of(stmt.inputs, isNestedBuffer)) return copyOut(code, stmt);
    if (const auto* sort = stmt.as<Sort>()) return sortEachRow({code, sort->length, stmt}, stmt);
    if (stmt.is<Claim>()) return claimEachRow(code, stmt);

    const Pass& pass = *stmt.as<Pass>();
    const bool folds = std::ranges::any_of(pass.body.body, [&](const Stmt* inner) { return isFold(code, *inner); });
    const auto needsTable = [&](const Stmt* inner) {
      return inner->is<Accumulate>() && (folds || !isAtomic(m_, *inner->as<Accumulate>()));
    };
    if (std::ranges::any_of(pass.body.body, needsTable)) return nullptr;
    if (!stores(m_, stmt)) return folds ? nullptr : liftReduction(code, stmt);
    if (Replacement columns = !folds && walksColumn(code, stmt) ? scanColumns(code, stmt) : nullptr) return columns;
    const FlatRows flat(code, pass.length, stmt);
    return folds ? foldEachRow(flat, stmt) : spreadPass(flat, stmt);
  }

  /// The row's thread would only copy such a buffer back into its own memory.
  bool startsLoop(const Stmt& stmt) const {
    bool found = false;
    walk(body_.body, [&](const Stmt& user) {
      const auto isBuffer = [&](Value v) { return m_.definitionOf(v) == &stmt && m_.typeOf(v).stored; };
      found |= user.is<Loop>() && std::ranges::any_of(user.operands, isBuffer);
    });
    return found;
  }

  /// Only the row's thread can read its own memory. If rows are made from that, it stores them for their readers.
  Replacement copyOut(const RowCode& code, const Stmt& stmt) {
    const auto writesInto = [](const Stmt* inner) { return inner->positional && bool(intoOf(*inner, 0)); };
    const bool yieldsRows = !std::ranges::all_of(m_.typesOf(body_.results), &Type::isScalar);
    if (!yieldsRows || !stmt.is<Pass>() || !stores(m_, stmt) || llvm::any_of(stmt.regions[0]->body, writesInto))
      return nullptr;
    return foldEachRow({code, stmt.as<Pass>()->length, stmt}, stmt);
  }

  /// An identity that differs from row to row cannot serve a scan over all of them.
  bool isFold(const RowCode& code, const Stmt& stmt) const {
    const auto* combine = stmt.as<Combine>();
    const auto varies = [&](Value field) { return code.defines(field); };
    return combine && (combine->algebra == Algebra::Sequential || std::ranges::any_of(combine->initial, varies));
  }

  Replacement liftReduction(const RowCode& code, const Stmt& stmt) {
    const bool scans = !phasesOf(*stmt.regions[0]).scans.empty();
    if (!scans && walksColumn(code, stmt)) return reduceColumns(code, stmt);
    const auto [lengths, spreads] = chooseSchedule(code, stmt, bounded_, scans);
    const Replacement spread =
        scans ? spreadPass({code, lengths, spreads}, stmt) : sharePass(code.onlyIf(spreads), lengths, stmt);
    return either(b_, spreads, spread, loopInRow(b_, stmt));
  }

  Builder& b_;
  Module& m_;
  Value rows_;
  Region body_;
  bool bounded_;
};

}  // namespace

Region lift::withPassesExposed(Builder& builder, const Region& body) {
  Module& module = builder.module();
  Region exposed = withViewsSorted(builder, body);
  const auto rewrite = [&](const auto& fill) { exposed = withoutDeadCode(module, builder.overPositions(fill)); };
  rewrite([&](Value row) { return BranchOpener(builder).open(exposed, {row}, builder.boolean(true)); });
  // Fused, siblings share a read, and a filter that feeds a reduction stores nothing.
  rewrite([&](Value row) { return apply(builder, withNestedPassesFused(module, exposed), {row}); });
  rewrite([&](Value row) { return unrollShortPasses(builder, exposed, row); });
  return exposed;
}

Region lift::withLeadingLoopsLifted(Builder& builder, Value rows, const Region& body) {
  return Lifter(builder, rows, body).leadingLoops();
}

Region lift::withEachStageLifted(Builder& builder, Value rows, const Region& body) {
  return Lifter(builder, rows, withPassesExposed(builder, body)).oneByOne();
}

Region liftRows(Builder& builder, Value rows, const Region& body) {
  return byPreference(builder, rows, body, [&](const Region& way) {
    return Lifter(builder, rows, withPassesExposed(builder, withLeadingLoopsLifted(builder, rows, way))).byTeams();
  });
}

bool hasFewRows(const Module& module, const Map& map) {
  const Word rows = module.constantOf(map.length).value_or(0);
  const Block& body = map.body.body;
  return rows > 0 && rows <= tuning::kMaxSeparateRows &&
         static_cast<int64_t>(rows) * costOf(body) <= tuning::kMaxSeparateCost &&
         std::ranges::none_of(body, &Stmt::is<Sort>) && !holds<Claim>(body) &&
         std::ranges::any_of(body, [&](const Stmt* stmt) { return holdsLiftable(module, *stmt); });
}

}  // namespace pipec::passes
