#include "compiler/plan/Homes.h"

#include <algorithm>

#include "compiler/plan/HostCode.h"

namespace pipec::plan {

Homes::Homes(const ir::Module& module, Assembler& out)
    : module_(module), out_(out), deviceValues_(deviceValues(module)), empty_(out.newBuffer()) {}

bool Homes::onHost(ir::Value value) {
  if (!deviceValues_.contains(value) || homes_[value].word) return true;
  // What follows from fetched values is on the host too. Its word is made at once, so that no value is visited twice.
  const ir::Stmt* stmt = module_.definitionOf(value);
  if (!stmt || !hostCanCompute(module_, *stmt)) return false;
  if (!std::ranges::all_of(stmt->operands, [&](ir::Value operand) { return onHost(operand); })) return false;
  wordOf(value);
  return true;
}

rt::Operand Homes::wordOf(ir::Value value) {
  if (const auto constant = module_.constantOf(value)) return static_cast<int64_t>(*constant);
  if (const auto word = homes_[value].word) return *word;
  const ir::Compute& compute = *module_.definedBy<ir::Compute>(value);
  std::vector<rt::Operand> operands;
  for (const ir::Value operand : compute.operands) operands.push_back(wordOf(operand));
  return homes_[value].word.emplace(computeOnHost(out_, module_, compute, operands));
}

rt::Buffer Homes::bufferOf(ir::Value value) {
  return module_.constantOf(value) ? empty_ : homes_[value].buffer.value();
}

std::optional<rt::Operand> Homes::boundOf(ir::Value length) {
  if (onHost(length)) return wordOf(length);
  if (!homes_[length].bound && !unbounded_.contains(length)) {
    const std::optional<ir::Ceiling> ceiling = ir::ceilingOf(module_, length);
    if (ceiling) homes_[length].bound = evaluate(*ceiling);
    if (ceiling && !homes_[length].bound) unbounded_.insert(length);
  }
  return homes_[length].bound;
}

// A bound that is far too large is worse than a wait. So a minimum needs both, as in `take(range(1e10), count)`, and a
// choice needs its condition.
std::optional<rt::Operand> Homes::evaluate(const ir::Ceiling& ceiling) {
  if (ceiling.condition && !onHost(ceiling.condition)) return std::nullopt;
  const auto left = boundOf(ceiling.left);
  const auto right = boundOf(ceiling.right);
  if (!left || !right) return std::nullopt;
  if (ceiling.mayWrap && !(homes_[ceiling.left].bound && homes_[ceiling.right].bound)) return std::nullopt;
  return apply(ceiling, *left, *right);
}

rt::Operand Homes::apply(const ir::Ceiling& ceiling, rt::Operand left, rt::Operand right) {
  std::vector operands{left, right};
  if (ceiling.condition) operands.insert(operands.begin(), wordOf(ceiling.condition));
  return computeOnHost(out_, module_, {ceiling.op, Scalar::I64, {ceiling.left}}, operands);
}

}  // namespace pipec::plan
