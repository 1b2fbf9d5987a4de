#include "compiler/passes/lift/InnerTables.h"

#include <algorithm>

#include "compiler/passes/Passes.h"
#include "compiler/passes/Work.h"
#include "compiler/passes/lift/StoredView.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

/// Tells which values need none of the parameters from `outer` on, other than `position`.
class Independence {
 public:
  Independence(const Module& module, Value outer, Value position)
      : module_(module), outer_(outer), known_{{position, true}} {}

  bool ofAll(const Values& values) {
    return std::ranges::all_of(values, [&](Value value) { return of(value); });
  }

 private:
  bool of(Value value) {
    if (value < outer_ || module_.constantOf(value)) return true;
    if (const auto found = known_.find(value); found != known_.end()) return found->second;
    const Stmt* stmt = module_.definitionOf(value);
    const bool independent = stmt && !stmt->positional && ofAll(stmt->inputs);
    return known_[value] = independent;
  }

  const Module& module_;
  Value outer_;
  std::unordered_map<Value, bool> known_;
};

}  // namespace

Region withInnerTables(Builder& builder, const Map& map, Value outer) {
  Module& module = builder.module();
  const Region& body = map.body;
  Independence independence(module, outer, body.params[0]);
  if (!effectsOf(body.body).passes || !independence.ofAll({map.length})) return body;
  const ValueSet varying = varyingIn(body);
  Values tabled;
  bool isChecked = false;
  for (const Stmt* stmt : body.body) {
    // A check that stays behind may be all that keeps a `while` from running for ever.
    if (stmt->effects.passes && !(stmt->effects.loops && isChecked) && workOf(module, *stmt, varying) >= kLooping &&
        std::ranges::all_of(module.typesOf(stmt->results), &Type::isScalar) && independence.ofAll(stmt->inputs))
      tabled.append(stmt->results);
    isChecked |= stmt->effects.fails;
  }
  if (tabled.empty()) return body;
  const Map table{map.length, {body.params, neededFor(body.body, tabled, [](const Stmt&) { return false; }), tabled}};
  if (!isBounded(module, table.length, table.body)) return body;
  const Values arrays = storedView(builder, table, builder.boolean(true), /*whole=*/false,
                                   [&](const Map& quiet) { return storeEach(builder, quiet, nullptr); });
  return withoutDeadCode(module, builder.overPositions([&](Value position) {
    return Reloader(builder, tabled, arrays, position).apply(body, {position});
  }));
}

}  // namespace pipec::passes::lift
