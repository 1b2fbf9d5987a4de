#include "compiler/check/eval/Assignment.h"

#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/ErrorLog.h"
#include "compiler/check/eval/Expression.h"
#include "compiler/check/eval/Operators.h"
#include "compiler/check/eval/Parts.h"
#include "compiler/check/eval/Suggestions.h"

namespace pipec::checker {
namespace {

/// A part of a variable, a tuple of targets, or with neither, `_`.
struct Target {
  Range range;
  std::optional<Scope::Slot> variable = {};
  std::vector<Step> path = {};
  std::vector<Target> items = {};
};

class Assigner {
 public:
  Assigner(Context& cx, Scope& scope) : cx_(cx), scope_(scope) {}

  /// Evaluates the indices.
  Target resolve(const ast::Expr& written) {
    Target target{written.range};
    if (const auto* tuple = std::get_if<ast::Tuple>(&written.node)) {
      for (const ast::Expr& item : tuple->items) target.items.push_back(resolve(item));
    } else if (const auto* index = std::get_if<ast::Index>(&written.node)) {
      target = resolve(*index->array);
      target.path.push_back({written.range, {}, evaluate(cx_, scope_, *index->index)});
    } else if (const auto* field = std::get_if<ast::Field>(&written.node)) {
      target = resolve(*field->object);
      if (target.path.empty() && target.variable) cx_.note(field->name.range, scope_[*target.variable]);
      target.path.push_back({field->name.range, field->name.text});
    } else if (const std::string& name = std::get<ast::Variable>(written.node).name; name != "_") {
      const auto blame = cx_.at(written.range);
      target.variable = variableNamed(name);
    }
    return target;
  }

  /// `_` has no value.
  Value read(const Target& target) {
    if (target.variable) return partOf(cx_, scope_[*target.variable], target.path);
    Fields tuple;
    for (const Target& item : target.items) tuple.values.push_back(read(item));
    return target.items.empty() ? Value() : tuple;
  }

  void write(const Target& target, const Value& value) {
    if (target.variable)
      return scope_.assign(*target.variable, withPart(cx_, scope_[*target.variable], target.path, value));
    if (target.items.empty()) return;
    const auto* tuple = value.as<Fields>();
    if (!tuple || !tuple->names.empty() || tuple->values.size() != target.items.size()) {
      const auto blame = cx_.at(target.range);
      cx_.fail(kPatternMismatch, target.items.size(), value.type());
    }
    for (const auto [item, field] : llvm::zip_equal(target.items, tuple->values)) write(item, field);
  }

 private:
  Scope::Slot variableNamed(std::string_view name) {
    const Binding* binding = scope_.find(name);
    if (!binding) failOnAssignedName(cx_, scope_, name);
    requireIntact(binding);
    if (binding->kind == Binding::Kind::CapturedVariable) cx_.fail(kAssignedCapture, name);
    if (binding->kind != Binding::Kind::Variable) cx_.fail(kAssignedConstant, name);
    return scope_.slotOf(*binding);
  }

  Context& cx_;
  Scope& scope_;
};

}  // namespace

void executeAssignment(Context& cx, Scope& scope, const ast::Assign& assignment) {
  Assigner assigner(cx, scope);
  const Target target = assigner.resolve(assignment.target);
  const Value old = assigner.read(target);
  const Type expected = old.type();
  Value value = evaluate(cx, scope, assignment.value, assignment.update ? nullptr : &expected);
  if (assignment.update) {
    const auto blame = cx.at(assignment.update->range);
    if (old.isNothing() || value.isNothing()) cx.fail(kNoValue);
    value = applyBinary(cx, assignment.update->op, old, value);
  }
  assigner.write(target, value);
}

}  // namespace pipec::checker
