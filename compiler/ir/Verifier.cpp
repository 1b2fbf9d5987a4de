#include "compiler/ir/Verifier.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "compiler/ir/Phases.h"
#include "compiler/ir/RowPass.h"
#include "compiler/ir/Typing.h"
#include "compiler/ir/ValueSet.h"

namespace pipec::ir {
namespace {

void require(bool holds, const char* rule) {
  if (!holds) throw std::logic_error(rule);
}

/// The last form that allows the statement.
Form lastFormOf(const Stmt& stmt, bool nested) {
  if (stmt.is<DebugTest>() || isChunkedStage(stmt)) return Form::Checked;
  if (stmt.is<GroupBy>() || stmt.is<OnGpu>()) return Form::Plain;
  if (stmt.is<At>() || stmt.is<Flatten>() || stmt.is<Prefer>() || (nested ? stmt.is<Claim>() : stmt.is<Map>()))
    return Form::Ungrouped;
  return stmt.is<Map>() ? Form::Inlined : Form::Lowered;
}

class Verifier {
 public:
  Verifier(const Module& module, Form form) : module_(module), form_(form) {}

  /// `owner` is the statement whose region this is, and `nested` says whether a map or a sweep encloses it.
  void region(const Region& region, const Stmt* owner, bool nested) {
    define(region.params);
    for (const Stmt* stmt : region.body) {
      statement(*stmt, nested);
      if (stmt->positional) positional(*stmt, owner);
      if (stmt->is<Pass>()) sharedPassesIn(*stmt->as<Pass>());
    }
    for (const Value result : region.results) {
      use(result, owner && owner->is<Pass>());
      require(!owner || !owner->is<Pass>() || definedIn(region, result),
              "a pass yields only its own totals and buffers");
    }
    undefine(region.params);
    for (const Stmt* stmt : region.body) undefine(stmt->results);
  }

 private:
  void statement(const Stmt& stmt, bool nested) {
    if (form_ > lastFormOf(stmt, nested)) {
      throw std::logic_error(fmt::format("a `{}` is left, which this stage does not allow", nameOf(stmt.node)));
    }
    for (const Value operand : stmt.operands) use(operand, false);
    require(resultTypes(module_, stmt.node) == module_.typesOf(stmt.results), "results have their node's types");
    require(!nested || (!inputOf(stmt) && !stmt.is<Output>()), "inputs and outputs stand outside maps and passes");
    require(!nested || !stmt.is<Launch>(), "a launch stands outside maps and passes");
    const bool nests = nested || stmt.is<Map>() || isSweep(stmt);
    for (const Region* inner : stmt.regions) region(*inner, &stmt, nests);
    define(stmt.results);
    for (const Value result : stmt.results) require(module_.definitionOf(result) == &stmt, "a definition is stale");
  }

  void positional(const Stmt& stmt, const Stmt* owner) {
    require(owner && owner->is<Pass>(), "positional statements stand directly in a pass");
    const Values finals = stmt.is<Combine>() ? statesOf(stmt.results).total : stmt.results;
    finals_.add(finals);
  }

  static void sharedPassesIn(const Pass& rows) {
    for (const Stmt* stmt : sharedPassesOf(rows.body)) {
      require(onlyStores(rows.body), "a shared pass stands in one that stores");
      const Phases phases = phasesOf(*stmt->regions[0]);
      require(!phases.sequential && (rows.team || phases.depth == 0), "a shared pass has no folds, and scans by teams");
    }
  }

  bool definedIn(const Region& region, Value value) const {
    return std::ranges::find(region.body, module_.definitionOf(value)) != region.body.end();
  }

  void use(Value value, bool yieldedByPass) const {
    require(module_.constantOf(value) || scope_.has(value), "a value is used outside its scope");
    require(finals_.has(value) == yieldedByPass || (yieldedByPass && isHandedOn(value)),
            "totals and buffers are what a pass yields, and no more");
  }

  bool isHandedOn(Value value) const {
    const auto* store = module_.definedBy<Store>(module_.originOf(value));
    return store && store->slots;
  }

  void define(const Values& values) {
    for (const Value value : values) {
      require(defined_.add(value), "a value is defined twice");
      scope_.add(value);
    }
  }

  void undefine(const Values& values) {
    for (const Value value : values) scope_.remove(value);
  }

  const Module& module_;
  Form form_;
  ValueSet defined_, scope_, finals_;
};

}  // namespace

void verify(const Module& module, Form form, std::string_view after) {
  try {
    require(sharedPassesOf({{}, module.body, {}}).empty(), "a shared pass stands in one that stores");
    Verifier(module, form).region({{}, module.body, {}}, nullptr, false);
  } catch (const std::logic_error& error) {
    throw std::logic_error(fmt::format("after '{}': {}", after, error.what()));
  }
}

}  // namespace pipec::ir
