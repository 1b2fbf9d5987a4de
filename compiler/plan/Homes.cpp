#include "compiler/plan/Homes.h"

#include <algorithm>

#include "compiler/plan/HostCode.h"

namespace pipec::plan {

using ir::Op;
using rt::Arithmetic;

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
  const auto* compute = module_.definedBy<ir::Compute>(length);
  if (compute && !homes_[length].bound && !unbounded_.contains(length)) {
    homes_[length].bound = deriveBound(*compute);
    if (!homes_[length].bound) unbounded_.insert(length);
  }
  return homes_[length].bound;
}

std::optional<rt::Operand> Homes::deriveBound(const ir::Compute& compute) {
  const ir::Values& operands = compute.operands;
  const auto ofBoth = [&](Arithmetic op, size_t first) -> std::optional<rt::Operand> {
    const auto left = boundOf(operands[first]);
    const auto right = boundOf(operands[first + 1]);
    if (left && right) return out_.compute(op, {*left, *right});
    return std::nullopt;
  };
  // With a small constant these operations never decrease, and cannot wrap for lengths that fit in memory.
  const auto step = static_cast<int64_t>(module_.constantOf(operands.back()).value_or(INT64_MAX));
  const bool smallStep = step > INT32_MIN && step < INT32_MAX;
  switch (compute.op) {
    case Op::Add:
      return smallStep || (homes_[operands[0]].bound && homes_[operands[1]].bound) ? ofBoth(Arithmetic::Add, 0)
                                                                                   : std::nullopt;
    case Op::FloorDiv: return smallStep && step > 0 ? ofBoth(Arithmetic::Div, 0) : std::nullopt;
    case Op::Min:
      // A bound from the other operand alone may be far too large, as in `take(range(1e10), count)`.
      return ofBoth(Arithmetic::Min, 0);
    case Op::Max: return ofBoth(Arithmetic::Max, 0);
    case Op::Select:
      // The side not chosen may be absurdly large, unless the host can choose too.
      if (!onHost(operands[0])) return std::nullopt;
      if (const auto then = boundOf(operands[1]), otherwise = boundOf(operands[2]); then && otherwise) {
        return out_.compute(Arithmetic::Select, {wordOf(operands[0]), *then, *otherwise});
      }
      return std::nullopt;
    default: return std::nullopt;
  }
}

}  // namespace pipec::plan
