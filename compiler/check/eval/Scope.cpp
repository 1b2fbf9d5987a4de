#include "compiler/check/eval/Scope.h"

#include <algorithm>
#include <utility>

#include "compiler/limits/Budget.h"

namespace pipec::checker {
namespace {

constexpr size_t kUnindexed = 16;

}  // namespace

Binding& Scope::bind(std::string_view name, Binding::Kind kind, Value value) {
  Binding binding{name, kind, std::move(value)};
  if (const Binding* shadowed = find(name)) {
    binding.callable = shadowed->callable;
    binding.type = shadowed->type;
  }
  if (const auto* function = binding.value.as<FunctionPtr>()) binding.callable = *function;
  if (kind == Binding::Kind::Type) binding.type = binding.callable;
  append(std::move(binding));
  return bindings_.back();
}

void Scope::append(Binding binding) {
  const bool indexed = bindings_.size() >= kUnindexed;
  limits::spend(indexed ? 2 * limits::cost::kStep : limits::cost::kObject);
  if (indexed) index_[binding.name].push_back(bindings_.size());
  bindings_.push_back(std::move(binding));
}

void Scope::forgetFrom(Slot first) {
  for (; bindings_.size() > first; bindings_.pop_back()) {
    if (bindings_.size() > kUnindexed) index_[bindings_.back().name].pop_back();
  }
}

const Binding* Scope::find(std::string_view name) const {
  limits::spend(limits::cost::kWord, name.size() / sizeof(Word));
  if (const auto slots = index_.find(name); slots != index_.end() && !slots->second.empty()) {
    return &bindings_[slots->second.back()];
  }
  for (Slot slot = std::min(bindings_.size(), kUnindexed); slot-- > 0;) {
    if (bindings_[slot].name == name) return &bindings_[slot];
  }
  return nullptr;
}

Scope Scope::capture(std::span<const std::string> names) const {
  limits::spend(limits::cost::kStep, 8 + names.size());
  Scope captured;
  for (const std::string& name : names) {
    const Binding* binding = find(name);
    if (!binding) continue;
    Binding copy = *binding;
    if (copy.kind == Binding::Kind::Variable) copy.kind = Binding::Kind::CapturedVariable;
    captured.append(std::move(copy));
  }
  return captured;
}

void Scope::assign(Slot slot, Value value) {
  assignments_.push_back({slot, std::exchange(bindings_[slot].value, std::move(value))});
}

Values Scope::read(std::span<const Slot> slots) const {
  Values values;
  for (const Slot slot : slots) values.push_back(bindings_[slot].value);
  return values;
}

void Scope::write(std::span<const Slot> slots, const Values& values) {
  for (size_t i = 0; i < slots.size(); ++i) assign(slots[i], values[i]);
}

std::map<Scope::Slot, Value> Scope::assignedSince(Moment moment) const {
  limits::spend(limits::cost::kStep, assignments_.size() - moment.assignments);
  std::map<Slot, Value> values;
  for (const auto& [slot, before] : std::span(assignments_).subspan(moment.assignments)) {
    if (slot < moment.bindings) values.try_emplace(slot, before);
  }
  std::erase_if(values, [&](const auto& entry) { return entry.second.isCopyOf((*this)[entry.first]); });
  for (auto& [slot, value] : values) value = (*this)[slot];
  return values;
}

void Scope::undoAssignments(Moment moment) {
  for (; assignments_.size() > moment.assignments; assignments_.pop_back()) {
    auto& [slot, before] = assignments_.back();
    if (slot < moment.bindings) bindings_[slot].value = std::move(before);
  }
}

}  // namespace pipec::checker
