#include "compiler/split/State.h"

namespace pipec::split {
namespace {

using namespace ir;
using Kind = rt::Type::Kind;

/// Appends the inputs for the leaves of a value.
void listLeaves(const rt::Type& type, uint32_t input, std::vector<Input>& leaves) {
  if (type.kind == Kind::Tuple || type.kind == Kind::Record) {
    for (const rt::Type& part : type.parts) listLeaves(part, input, leaves);
    return;
  }
  for (const rt::Leaf leaf : rt::leavesOf(type)) {
    const bool isLength = type.kind != Kind::Scalar && !leaf.column;
    leaves.push_back({input, static_cast<uint32_t>(leaves.size()),
                      leaf.column ? Type::buffer(leaf.scalar) : Type{leaf.scalar}, isLength});
  }
}

}  // namespace

State::State(Module& module, const std::vector<uint32_t>& large) : module_(module), large_(large) {
  for (const uint32_t input : large) readings_[input] = {Source::Chunk, addField({.scalar = Scalar::I64})};
}

Field State::addField(rt::Type type) {
  fields_.push_back(std::move(type));
  return static_cast<Field>(fields_.size() - 1);
}

Values State::define(Builder& b, Field field, const Values& share, const Merge& merge) {
  write(b, Part::Chunk, field, share);
  const Values left = read(b, Source::Left, field);
  write(b, Part::Combine, field, merge(left, read(b, Source::Right, field)));
  return read(b, Source::Total, field);
}

Values State::read(Builder& b, Source source, Field field) {
  std::vector<Input> leaves;
  listLeaves(fields_[field], inputFor(source, field), leaves);
  Values values;
  for (Input leaf : leaves) {
    leaf.isLength |= field < large_.size();
    values.push_back(b.emit(leaf)[0]);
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

rt::Type scalarsLike(const Module& module, const Values& values) {
  std::vector<rt::Type> parts;
  for (const Value value : values) parts.push_back({.scalar = module.scalarOf(value)});
  return parts.size() == 1 ? parts[0] : rt::Type{.kind = Kind::Tuple, .parts = std::move(parts)};
}

rt::Type tableLike(const Module& module, const Values& values) {
  return {.kind = Kind::Array, .parts = {scalarsLike(module, values)}};
}

rt::Type recordOf(std::vector<rt::Type> parts) {
  rt::Type record{.kind = Kind::Record, .parts = std::move(parts)};
  for (size_t i = 0; i < record.parts.size(); ++i) record.names.push_back("f" + std::to_string(i));
  return record;
}

}  // namespace pipec::split
