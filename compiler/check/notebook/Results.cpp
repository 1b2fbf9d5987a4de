#include "compiler/check/notebook/Results.h"

#include <algorithm>
#include <unordered_set>

#include "compiler/check/eval/Function.h"

namespace pipec::checker {
namespace {

class ResultFinder {
 public:
  ResultFinder(const ir::Module& module, const Scope& scope, std::string_view except = {}) : module_(module) {
    for (const Binding& binding : scope.bindings()) {
      name_ = binding.name;
      if (name_ != except) visit(binding);
    }
  }

  std::map<ir::Value, std::string_view> results;
  std::set<const ir::Stmt*> groupings;

 private:
  void visit(const Binding& binding) {
    visit(binding.value);
    visit(binding.callable.get());
    visit(binding.shape.get());
  }

  void visit(const Value& value) {
    if (const auto* function = value.as<FunctionPtr>()) return visit(function->get());
    if (const auto* fields = value.as<Fields>()) {
      for (const Value& field : fields->values) visit(field);
    } else {
      for (const ir::Value leaf : flatten(value)) visit(leaf);
    }
  }

  void visit(const Function* function) {
    if (!function || !functions_.insert(function).second) return;
    if (const auto* closure = std::get_if<Closure>(&function->body)) {
      for (const Binding& binding : closure->captured.bindings()) visit(binding);
    }
    if (const auto* type = std::get_if<Type>(&function->body)) visit(*type);
    visit(function->earlier.get());
  }

  void visit(const Type& type) {
    if (type.length) visit(type.length);
    for (const Type& part : type.parts) visit(part);
  }

  void visit(ir::Value value) {
    const ir::Stmt* definition = module_.definitionOf(value);
    if (!definition || !values_.insert(value).second) return;
    // A flattening's count stays with its views, since fusion recognises them by it.
    if (module_.typeOf(value).isView() || definition->is<ir::Compute>() || definition->is<ir::Flatten>()) {
      if (definition->is<ir::GroupBy>()) groupings.insert(definition);
      for (const ir::Value input : definition->inputs) visit(input);
    } else {
      results.emplace(value, name_);
    }
  }

  const ir::Module& module_;
  std::string_view name_;
  std::unordered_set<const Function*> functions_;
  std::unordered_set<ir::Value> values_;
};

}  // namespace

std::map<ir::Value, std::string_view> resultsBehind(const ir::Module& module, const Scope& scope) {
  return ResultFinder(module, scope).results;
}

std::set<const ir::Stmt*> groupingsBehind(const ir::Module& module, const Scope& scope, std::string_view except) {
  return ResultFinder(module, scope, except).groupings;
}

bool isChosenByPasses(const ir::Module& module, const Value& value) {
  return std::ranges::any_of(flatten(value), [&](ir::Value leaf) {
    return module.typeOf(leaf).isView() && module.definedBy<ir::If>(leaf) && module.definitionOf(leaf)->effects.passes;
  });
}

}  // namespace pipec::checker
