#include "compiler/split/State.h"

#include "compiler/split/Types.h"

namespace pipec::split {

using namespace ir;

State::State(Module& module, const std::vector<uint32_t>& large) : module_(module), large_(large) {
  for (const uint32_t input : large) readings_[input] = {Source::Chunk, addField({.scalar = Scalar::I64})};
}

Field State::addField(rt::Type type) {
  fields_.push_back(std::move(type));
  return static_cast<Field>(fields_.size() - 1);
}

Merged State::define(Builder& b, Field field, const Values& share, const Merge& merge) {
  write(b, Part::Chunk, field, share);
  Merged merged{.left = read(b, Source::Left, field), .right = read(b, Source::Right, field)};
  merged.both = merge(merged.left, merged.right);
  write(b, Part::Combine, field, merged.both);
  merged.total = read(b, Source::Total, field);
  return merged;
}

Value State::defineCount(Builder& b, Field field, Value share) {
  const auto add = [&](const Values& left, const Values& right) {
    return Values{b.compute(Op::Add, join(left, right))};
  };
  return define(b, field, {share}, add).total[0];
}

Values State::read(Builder& b, Source source, Field field) {
  const uint32_t input = inputFor(source, field);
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
  const Value supplied = b.emit(Input{inputFor(Source::Before, field), Input::kSupplied, {Scalar::Bool}})[0];
  return b.select(supplied, read(b, Source::Before, field), initial);
}

Values State::placeholders(Builder& b, const std::vector<Type>& types) {
  const uint32_t input = inputFor(Source::Total, addField({}));
  Values values;
  for (const Type type : types) {
    values.push_back(b.emit(Input{input, static_cast<uint32_t>(values.size()), type, type.isScalar()})[0]);
  }
  return values;
}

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
  Needs needs;
  if (const auto* input = stmt.as<Input>()) needs = Needs(readingOf(input->input).source);
  for (const Value input : stmt.inputs) needs |= needsOf(input);
  return needs_[&stmt] = needs;
}

uint32_t State::inputFor(Source source, Field field) {
  const auto [entry, isNew] = inputs_.try_emplace({source, field}, static_cast<uint32_t>(module_.inputs.size()));
  if (isNew) {
    module_.inputs.emplace_back();
    readings_[entry->second] = {source, field};
  }
  return entry->second;
}

void State::write(Builder& b, Part part, Field field, Values leaves) {
  const auto output = static_cast<uint32_t>(module_.outputs.size());
  module_.outputs.emplace_back();
  writings_[output] = {part, field};
  b.emit(Output{output, std::move(leaves)});
}

}  // namespace pipec::split
