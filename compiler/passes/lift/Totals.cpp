#include "compiler/passes/lift/Totals.h"

#include <algorithm>

#include "compiler/ir/ValueSet.h"
#include "compiler/passes/Passes.h"
#include "compiler/passes/lift/Extents.h"
#include "compiler/passes/lift/Lifted.h"
#include "compiler/passes/lift/Teams.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

/// A row's code, divided between the teams and whatever reads the row.
class Division {
 public:
  Division(Builder& builder, Value rows, const Region& body)
      : b_(builder),
        m_(builder.module()),
        body_(body),
        code_(builder, rows, body.params[0], body.body),
        light_(lightPartOf(body)) {
    ValueSet late;
    for (const Stmt* stmt : body.body) {
      const bool isYielded = stmt->is<Map>() && ValueSet(stmt->results).hasAnyOf(body.results);
      const bool staysLate = stmt->positional || late.hasAnyOf(stmt->inputs) || (isYielded && !mustBeStored(*stmt));
      (staysLate ? late_ : early_).push_back(stmt);
      if (staysLate) late.add(stmt->results);
    }
    const ValueSet used(capturedBy({body.params, late_, body.results}));
    const std::unordered_set<const Stmt*> light(light_.begin(), light_.end());
    for (const Stmt* stmt : early_) {
      needsLightCode_ |= light.contains(stmt) && used.hasAnyOf(stmt->results);
      if (!light.contains(stmt))
        std::ranges::copy_if(stmt->results, std::back_inserter(handed_), [&](Value v) { return used.has(v); });
    }
  }

  /// Whether there is something for teams to do, and memory can hold all that they must hand over.
  bool isPossible() const {
    return !handed_.empty() &&
           std::ranges::all_of(handed_, [&](Value v) { return m_.typeOf(v).isScalar() || m_.definedBy<Map>(v); });
  }

  /// The teams' code, which yields those values.
  Region early() const {
    return withoutDeadCode(
        m_, b_.overPositions([&](Value row) { return apply(b_, {body_.params, early_, handed_}, {row}); }));
  }

  /// The same code, with stores for the views that it yields.
  Region withStores(const Region& early) const {
    std::vector<Value> slots;
    for (const Value value : handed_)
      slots.push_back(m_.typeOf(value).isScalar() ? Value{} : flatRowsOf(value).lengths().total);
    return b_.overPositions([&](Value row) {
      ViewReader reader(b_);
      Values results = reader.apply(early, {row});
      for (auto [result, name, count] : llvm::zip_equal(results, handed_, slots)) {
        if (count)
          result = storeRow(reader, b_, {result}, widthOf(name), b_.compute(Op::Mul, {row, widthOf(name)}), count)[0];
      }
      return results;
    });
  }

  /// The same buffers, from code that has been lifted.
  Values gather(const Region& lifted) const {
    const RowCode code(b_, code_.rows(), lifted.params[0], lifted.body);
    Values buffers;
    for (const auto [result, name] : llvm::zip_equal(lifted.results, handed_)) {
      const auto store = [&](ViewReader& row) { return b_.store(row.mapped(code.row()), {row.mapped(result)}); };
      const bool isScalar = m_.typeOf(name).isScalar();
      buffers.append(isScalar ? code.pass(store)
                              : FlatRows(code, widthOf(name), *m_.definitionOf(result)).gather({result}));
    }
    return buffers;
  }

  /// The rest, which loads what the teams have stored.
  Region late(const Values& buffers) const {
    return b_.overPositions([&](Value row) {
      ViewReader rest(b_);
      rest.bind(body_.params, {row});
      // The teams run its checks too, so only code that they do not replace needs it.
      if (needsLightCode_) rest.run(light_);
      for (const auto [name, buffer] : llvm::zip_equal(handed_, buffers)) {
        const Value width = m_.typeOf(name).isScalar() ? Value{} : widthOf(name);
        rest.bind({name}, {width ? slice(b_, buffer, b_.compute(Op::Mul, {row, width}), width) : b_.at(buffer, row)});
      }
      rest.run(late_);
      return rest.mapped(body_.results);
    });
  }

 private:
  Value widthOf(Value view) const { return m_.definedBy<Map>(view)->length; }
  FlatRows flatRowsOf(Value view) const {
    return {{b_, code_.rows(), code_.row(), {}}, widthOf(view), *m_.definitionOf(view)};
  }

  /// A view of a buffer that stays on the chip, if it is as long in every row.
  bool mustBeStored(const Stmt& view) const {
    const auto isOwnBuffer = [&](Value value) { return code_.defines(value) && m_.typeOf(value).stored; };
    return !code_.defines(view.operands[0]) && std::ranges::any_of(view.inputs, isOwnBuffer) &&
           std::ranges::all_of(m_.typesOf(view.regions[0]->results), &Type::isScalar);
  }

  Builder& b_;
  Module& m_;
  const Region& body_;
  RowCode code_;
  /// The late code has the other views that a map yields, and all that follows from a pass's own running states.
  Block light_, early_, late_;
  Values handed_;
  bool needsLightCode_ = false;
};

}  // namespace

std::optional<Region> withTotalsByTeams(Builder& builder, Value rows, const Region& body,
                                        const std::function<Region(const Region&)>& lift) {
  const Division division(builder, rows, body);
  if (!division.isPossible()) return std::nullopt;
  const Region early = division.early();
  const Region stores = withPassesExposed(builder, division.withStores(early));
  const std::optional<Values> buffers =
      emitByTeams(builder, rows, stores, [&] { return division.gather(lift(early)); });
  return buffers ? std::optional(division.late(*buffers)) : std::nullopt;
}

}  // namespace pipec::passes::lift
