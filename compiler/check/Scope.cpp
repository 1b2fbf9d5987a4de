#include "compiler/check/Scope.h"

#include <algorithm>

namespace pipec::checker {

Binding& Scope::bind(std::string_view name, Binding::Kind kind, Value value) {
  Binding binding{name, kind, std::move(value)};
  if (const Binding* shadowed = find(name)) {
    binding.callable = shadowed->callable;
    binding.type = shadowed->type;
  }
  if (const auto* function = binding.value.as<FunctionPtr>()) binding.callable = *function;
  if (kind == Binding::Kind::Type) binding.type = binding.callable;
  return bindings_.emplace_back(std::move(binding));
}

const Binding* Scope::find(std::string_view name) const {
  const auto found = std::find_if(bindings_.rbegin(), bindings_.rend(), [&](const auto& b) { return b.name == name; });
  return found == bindings_.rend() ? nullptr : &*found;
}

Scope Scope::capture(std::span<const std::string> names) const {
  Scope captured;
  for (const std::string& name : names) {
    const Binding* binding = find(name);
    if (!binding) continue;
    Binding& copy = captured.bindings_.emplace_back(*binding);
    if (copy.kind == Binding::Kind::Variable) copy.kind = Binding::Kind::CapturedVariable;
  }
  return captured;
}

std::vector<Scope::Slot> Scope::variables() const {
  std::vector<Slot> slots;
  for (const Binding& binding : bindings_) {
    if (binding.kind == Binding::Kind::Variable) slots.push_back(slotOf(binding));
  }
  return slots;
}

Values Scope::read(std::span<const Slot> slots) const {
  Values values;
  for (const Slot slot : slots) values.push_back(bindings_[slot].value);
  return values;
}

void Scope::write(std::span<const Slot> slots, const Values& values) {
  for (size_t i = 0; i < slots.size(); ++i) bindings_[slots[i]].value = values[i];
}

}  // namespace pipec::checker
