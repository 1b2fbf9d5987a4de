// A claim in each row becomes one claim, in which the rows' tables lie end to end.
#include "compiler/ir/Extent.h"
#include "compiler/ir/Term.h"
#include "compiler/passes/lift/Lift.h"
#include "compiler/passes/lift/Lifted.h"

namespace pipec::passes {
namespace {

using namespace ir;

/// Views for the results of a claim that has given up.
Values abandoned(Builder& b, const Claim& claim) {
  const auto all = [&](Value length, Scalar type, Word item) {
    return b.map(length, [&](Value) { return Values{b.module().constant(type, item)}; })[0];
  };
  return {all(claim.slots, Scalar::U64, 1), all(claim.slots, Scalar::I64, 0), all(claim.length, Scalar::U32, 0)};
}

class Abandoner : public ViewReader {
 public:
  explicit Abandoner(Builder& builder) : ViewReader(builder, Depth::TopLevel) {}

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (stmt.is<Prefer>()) return {b_.boolean(false)};
    return nested() && stmt.is<Claim>() ? abandoned(b_, std::get<Claim>(copy(stmt))) : ViewReader::rewrite(stmt);
  }
};

}  // namespace

void abandonLeftoverClaims(Module& module) {
  bool areLeft = holds<Prefer>(module.body);
  walk(module.body, [&](const Stmt& stmt) {
    if (!stmt.is<Map>() && !isSweep(stmt)) return;
    areLeft = areLeft || llvm::any_of(stmt.regions, [](const Region* region) { return holds<Claim>(region->body); });
  });
  if (areLeft) rewriteModule<Abandoner>(module);
}

lift::Replacement lift::claimEachRow(const RowCode& code, const Stmt& stmt) {
  Builder& b = code.builder();
  const Claim& claim = *stmt.as<Claim>();
  const FlatRows items(code, claim.length, stmt);
  const FlatRows slots(code, claim.slots, stmt);
  const Value fits = atMost(Term{&b, slots.lengths().total}, UINT32_MAX);
  const auto firstSlotOf = [=, &b](const ViewReader& row) { return b.cast(Scalar::U32, slots.startOf(row)); };
  const Captures captures = items.capture(join(stmt.inputs, {slots.lengths().start}));

  Claim all{lengthIf(b, fits, items.lengths().total), lengthIf(b, fits, slots.lengths().total), claim.reach,
            claim.places};
  all.persists = true;
  all.entry = b.overPositions([&](Value position) {
    return items.atItem(captures, position, [&](const Item& item) {
      const Values entry = item.scope.apply(claim.entry, {item.index});
      return Values{b.compute(Op::Add, {firstSlotOf(item.scope), entry[0]}), entry[1]};
    });
  });
  if (claim.same) {
    all.same = {claim.same->ownBits, b.region(b.module().typesOf(claim.same->test.params), [&](const Values& x) {
                  return items.atItem(captures, x[0], [&](const Item& item) {
                    return item.scope.apply(claim.same->test, {item.index, x[1]});
                  });
                })};
  }
  const Values tables = b.emit(std::move(all));

  return [=, &b, &stmt](ViewReader& row) {
    const Values none = abandoned(b, std::get<Claim>(row.copy(stmt)));
    const auto part = [&](size_t result, const FlatRows& flat, Value first) {
      const Value own = flat.partOf(row, tables[result]);
      return b.map(row.mapped(flat.lengths().length), [&](Value i) {
        return Values{b.select(fits, b.compute(Op::Sub, {row.read(own, i), first}), row.read(none[result], i))};
      })[0];
    };
    return Values{part(0, slots, b.module().zero({Scalar::U64})), part(1, slots, items.startOf(row)),
                  part(2, items, firstSlotOf(row))};
  };
}

}  // namespace pipec::passes
