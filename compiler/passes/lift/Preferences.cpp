#include "compiler/passes/lift/Preferences.h"

#include <algorithm>

#include "compiler/ir/Monoid.h"
#include "compiler/passes/Passes.h"
#include "compiler/passes/Views.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

/// Gives all preferences one answer.
class Decider : public ViewReader {
 public:
  Decider(Builder& builder, bool answer) : ViewReader(builder), answer_(answer) {}

 protected:
  Values rewrite(const Stmt& stmt) override {
    return stmt.is<Prefer>() && !nested() ? Values{b_.boolean(answer_)} : ViewReader::rewrite(stmt);
  }

 private:
  bool answer_;
};

/// One way, as an arm of a branch that yields what the rest of the body needs.
struct Way {
  Region arm, rest;
};

}  // namespace

Region byPreference(Builder& builder, Value rows, const Region& body,
                    const std::function<Region(const Region&)>& lift) {
  Module& module = builder.module();
  const auto first = std::ranges::find_if(body.body, &Stmt::is<Prefer>);
  if (first == body.body.end() || std::ranges::any_of(body.body, &Stmt::positional)) return lift(body);

  const Value condition = (*first)->as<Prefer>()->condition;
  const Region votes = lift(withoutDeadCode(module, {body.params, {body.body.begin(), first}, {condition}}));
  const Value isPreferred = builder.pass(
      rows, [&](Value row) { return combineBy(builder, Op::Or, ViewReader(builder).apply(votes, {row})[0]).total; })[0];

  const auto wayFor = [&](bool answer) {
    const Region own = builder.overPositions([&](Value row) { return Decider(builder, answer).apply(body, {row}); });
    Way way;
    way.arm = builder.region([&] {
      way.rest = lift(withoutDeadCode(module, own));
      return Values{};
    });
    for (const Value value : capturedBy(way.rest)) {
      const bool isNew = llvm::is_contained(way.arm.body, module.definitionOf(value));
      if (isNew && !llvm::is_contained(way.arm.results, value)) way.arm.results.push_back(value);
    }
    return way;
  };
  Way then = wayFor(true), otherwise = wayFor(false);
  const Values needed = join(then.arm.results, otherwise.arm.results);
  const Values noThen = module.zerosLike(then.arm.results);
  then.arm.results.append(module.zerosLike(otherwise.arm.results));
  otherwise.arm.results = join(noThen, otherwise.arm.results);
  const Values yielded = builder.emit(If{isPreferred, std::move(then.arm), std::move(otherwise.arm)});

  return builder.overPositions([&](Value row) {
    ViewReader reader(builder);
    reader.bind(needed, yielded);
    const auto armOf = [&](const Way& way) { return builder.region([&] { return reader.apply(way.rest, {row}); }); };
    return reader.choose({isPreferred, armOf(then), armOf(otherwise)});
  });
}

}  // namespace pipec::passes::lift
