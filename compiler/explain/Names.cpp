#include "compiler/explain/Names.h"

#include <fmt/format.h>

#include "compiler/ir/Linear.h"

namespace pipec::explain {
namespace {

constexpr int kDeepestFormula = 8;

/// A cap above this is there to keep a product from wrapping, and says nothing of how long a pass is.
constexpr int64_t kGreatestTellingCap = int64_t{1} << 40;

/// The input that the value is, unless its default serves.
const ir::Input* inputOf(const ir::Module& module, ir::Value value) {
  const ir::Stmt* choice = module.definitionOf(value);
  if (choice && !choice->operands.empty() && module.definedBy<ir::Supplied>(choice->operands[0])) {
    value = choice->is<ir::If>() ? choice->regions[0]->results[module.positionOf(value)] : choice->operands[1];
  }
  return module.definedBy<ir::Input>(value);
}

}  // namespace

Names::Names(const ir::Module& module) : module_(module) {
  for (const ir::Stmt* stmt : module.body) {
    const auto* output = stmt->as<ir::Output>();
    if (!output || module.outputs[output->output].name.empty()) continue;
    for (const ir::Value leaf : output->leaves) outputs_.emplace(leaf, module.outputs[output->output].name);
  }
  ir::walk(module.body, [&](const ir::Stmt& stmt) {
    if (const auto* check = stmt.as<ir::Check>()) checked_.insert(check->condition);
  });
}

size_t Names::stepOf(const ir::Stmt* stmt) const {
  const auto found = steps_.find(stmt);
  return found == steps_.end() ? 0 : found->second;
}

std::string Names::array(ir::Value buffer) const {
  if (const auto* input = inputOf(module_, buffer)) return module_.inputs[input->input].name;
  if (isOutput(buffer)) return outputs_.at(buffer);
  const size_t step = stepOf(module_.definitionOf(buffer));
  return step > 0 ? fmt::format("temporary {}", step) : "an array of a branch or a loop";
}

ir::Value Names::unguarded(ir::Value length) const {
  while (const ir::Values* choice = module_.operandsOf(length, ir::Op::Select)) {
    const bool otherIsTooLong = module_.boundsOf((*choice)[2]).least > ir::kMostStoredItems;
    if (!otherIsTooLong && !checked_.contains((*choice)[0])) break;
    length = (*choice)[1];
  }
  return length;
}

std::optional<std::string> Names::length(ir::Value value, int depth) const {
  value = unguarded(value);
  if (const auto word = module_.constantOf(value)) return formatWord(module_.scalarOf(value), *word);
  if (const auto* input = inputOf(module_, value)) {
    const std::string& name = module_.inputs[input->input].name;
    return input->longest ? "len(" + name + ")" : name;
  }
  if (const size_t step = stepOf(module_.definitionOf(value))) return fmt::format("count(step {})", step);
  const auto* compute = module_.definedBy<ir::Compute>(value);
  if (!compute || depth == kDeepestFormula) return std::nullopt;

  // The small corrections that views make would only hide how large the length is.
  const ir::Values& operands = compute->operands;
  const bool farCap = compute->op == ir::Op::Min && module_.boundsOf(operands[1]).least > kGreatestTellingCap;
  if (compute->op == ir::Op::Cast || farCap || ir::similarLengths(module_, value, operands[0]))
    return length(operands[0], depth + 1);
  if (compute->op != ir::Op::FloorDiv && compute->op != ir::Op::Mul) return std::nullopt;
  const auto left = length(operands[0], depth + 1);
  const auto right = length(operands[1], kDeepestFormula);
  if (!left || !right) return std::nullopt;
  return fmt::format("{} {} {}", *left, compute->op == ir::Op::Mul ? '*' : '/', *right);
}

std::string Names::extent(ir::Value length) const {
  const std::optional<std::string> formula = this->length(length);
  if (!formula) return "a computed length";
  const bool exact = !module_.definedBy<ir::Compute>(unguarded(length));
  return fmt::format("length {}{}", exact ? "" : "about ", *formula);
}

std::string Names::line(ir::Origin origin) const {
  const ir::SourceLine& line = module_.lines[origin.index];
  return fmt::format("{}:{}", line.file, line.number);
}

}  // namespace pipec::explain
