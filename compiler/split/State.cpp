#include "compiler/split/State.h"

#include "compiler/ir/Rewriter.h"
#include "compiler/split/Types.h"

namespace pipec::split {

using namespace ir;

std::string nameOf(Role role) {
  constexpr const char* kNames[] = {"", "", "$offset", "$last", "$length", "$before", "$left", "$right", "$state"};
  return kNames[static_cast<size_t>(role)];
}

State::State(Module& module) : module_(module) {
  for (uint32_t input = 0; input < module.inputs.size(); ++input) {
    if (!module.inputs[input].isLarge) continue;
    large_.push_back(input);
    readings_[input] = {Role::Chunk, addField({.scalar = Scalar::I64})};
  }
}

Field State::addField(rt::Type type) {
  fields_.push_back(std::move(type));
  return static_cast<Field>(fields_.size() - 1);
}

Merged State::define(Builder& b, Field field, const Values& share, const Merge& merge) {
  write(b, Part::Chunk, field, share);
  Merged merged{.left = read(b, Role::Left, field), .right = read(b, Role::Right, field), .field = field};
  merged.both = merge(merged.left, merged.right);
  write(b, Part::Combine, field, merged.both);
  merged.total = read(b, Role::Total, field);
  return merged;
}

Merged State::define(Builder& b, const Carrier& carrier, const Values& share, const Merge& merge) {
  const auto load = [&](const Values& stored) { return apply(b, carrier.load, stored); };
  const auto mergeStored = [&](const Values& left, const Values& right) {
    const Values earlier = load(left);
    return apply(b, carrier.store, merge(earlier, load(right)));
  };
  const Merged stored = define(b, addField(carrier.type), apply(b, carrier.store, share), mergeStored);
  return {load(stored.left), load(stored.right), load(stored.both), load(stored.total), stored.field};
}

Merged State::define(Builder& b, const Carrier& carrier, const Values& share, const Region& merge) {
  return define(b, carrier, share,
                [&](const Values& left, const Values& right) { return apply(b, merge, join(left, right)); });
}

Value State::defineCount(Builder& b, Field field, Value share) {
  const auto add = [&](const Values& left, const Values& right) {
    return Values{b.compute(Op::Add, join(left, right))};
  };
  return define(b, field, {share}, add).total[0];
}

Values State::read(Builder& b, Role role, Field field) {
  const uint32_t input = inputFor(role, field);
  Values values;
  for (const Member& member : membersOf(fields_[field])) {
    for (const auto [scalar, isColumn] : rt::leavesOf(member.type)) {
      Input leaf{input, static_cast<uint32_t>(values.size()), isColumn ? Type::buffer(scalar) : Type{scalar}};
      if (member.type.kind != rt::Type::Kind::Scalar && !isColumn) leaf.longest = kMostStoredItems;
      if (field < large_.size()) leaf.longest = INT64_MAX;
      values.push_back(b.emit(leaf)[0]);
    }
  }
  return values;
}

Values State::carried(Builder& b, Field field, const Values& initial) {
  const Value supplied = hasEarlier(b, field);
  return b.select(supplied, read(b, Role::Before, field), initial);
}

Values State::carried(Builder& b, Field field, const Carrier& carrier) {
  Values stored = read(b, Role::Before, field);
  stored[0] = b.select(hasEarlier(b, field), stored[0], b.integer(0));
  return apply(b, carrier.load, stored);
}

Value State::isLast(Builder& b) { return b.emit(Input{inputFor(Role::Last, 0), 0, {Scalar::Bool}})[0]; }

Value State::hasEarlier(Builder& b, Field field) { return b.emit(Supplied{inputFor(Role::Before, field)})[0]; }

State::Reading State::readingOf(uint32_t input) const {
  const auto found = readings_.find(input);
  return found == readings_.end() ? Reading{} : found->second;
}

State::Writing State::writingOf(uint32_t output) const {
  const auto found = writings_.find(output);
  return found == writings_.end() ? Writing{Part::Finish, std::nullopt} : found->second;
}

Needs State::needsOf(Value value) {
  const Stmt* definition = module_.definitionOf(value);
  return definition ? needsOf(*definition) : Needs();
}

Needs State::needsOf(const Stmt& stmt) {
  if (const auto found = needs_.find(&stmt); found != needs_.end()) return found->second;
  if (isChunkedStage(stmt)) return Needs(Role::Total);  // A grouping that is left for later.
  Needs needs;
  if (const auto input = inputOf(stmt)) needs = Needs(readingOf(*input).role);
  for (const Value input : stmt.inputs) needs |= needsOf(input);
  return needs_[&stmt] = needs;
}

uint32_t State::inputFor(Role role, Field field) {
  const auto [entry, isNew] = inputs_.try_emplace({role, field}, static_cast<uint32_t>(module_.inputs.size()));
  if (isNew) {
    const rt::Type type = role == Role::Last ? rt::Type{.scalar = Scalar::Bool} : fields_[field];
    module_.inputs.push_back({nameOf(role), type, /*hasDefault=*/role == Role::Before});
    readings_[entry->second] = {role, field};
  }
  return entry->second;
}

void State::write(Builder& b, Part part, Field field, Values leaves) {
  const auto output = static_cast<uint32_t>(module_.outputs.size());
  module_.outputs.push_back({nameOf(Role::Total), fields_[field]});
  writings_[output] = {part, field};
  b.emit(Output{output, std::move(leaves)});
}

}  // namespace pipec::split
