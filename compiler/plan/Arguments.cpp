#include "compiler/plan/Arguments.h"

#include <algorithm>
#include <utility>

namespace pipec::plan {

Argument Arguments::pass(rt::Argument argument) {
  const auto index = static_cast<uint32_t>(std::ranges::find(list_, argument) - list_.begin());
  if (index == list_.size()) list_.push_back(argument);
  return {reserved_ + index};
}

void Arguments::supply(ir::Value value, Code& code, std::unordered_set<ir::Value>& known) {
  if (module_.constantOf(value) || !known.insert(value).second) return;
  if (module_.typeOf(value).stored) {
    code.sources[value] = passColumn(value);
  } else if (homes_.onHost(value)) {
    code.sources[value] = pass(widen<rt::Argument>(homes_.wordOf(value)));
  } else if (const auto slot = homes_[value].slot) {
    code.sources[value] = *slot;
  } else {
    const ir::Stmt* definition = module_.definitionOf(value);
    for (const ir::Value input : definition->inputs) supply(input, code, known);
    known.insert(definition->results.begin(), definition->results.end());
    code.statements.push_back(definition);
  }
}

std::vector<rt::Argument> Arguments::take() { return std::exchange(list_, {}); }

ColumnArguments Arguments::passColumn(ir::Value buffer) {
  using Field = rt::BufferField::Kind;
  const auto field = [&](Field kind) { return pass(rt::BufferField{kind, homes_.bufferOf(buffer)}); };
  ColumnArguments column{field(Field::Address), field(Field::Capacity), std::nullopt};
  const ir::Stmt* definition = module_.definitionOf(buffer);
  if (!definition || !ir::isSweep(*definition)) column.stride = field(Field::Stride);
  return column;
}

}  // namespace pipec::plan
