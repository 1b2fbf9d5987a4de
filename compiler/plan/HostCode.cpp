#include "compiler/plan/HostCode.h"

#include <algorithm>

#include "compiler/plan/Areas.h"

namespace pipec::plan {
namespace {

using ir::Op;
using rt::Arithmetic;

/// The instruction that does the operation on 64-bit words, if one does.
std::optional<Arithmetic> counterpart(Op op, Scalar type) {
  const bool topBitIsSign = type != Scalar::U64;
  switch (op) {
    case Op::Add: return Arithmetic::Add;
    case Op::Sub: return Arithmetic::Sub;
    case Op::Mul: return Arithmetic::Mul;
    case Op::FloorDiv: return topBitIsSign ? Arithmetic::Div : Arithmetic::UDiv;
    case Op::Mod: return topBitIsSign ? std::optional(Arithmetic::Mod) : std::nullopt;
    case Op::Min: return topBitIsSign ? std::optional(Arithmetic::Min) : std::nullopt;
    case Op::Max: return topBitIsSign ? std::optional(Arithmetic::Max) : std::nullopt;
    case Op::And: return Arithmetic::And;
    case Op::Or: return Arithmetic::Or;
    case Op::Xor: return Arithmetic::Xor;
    case Op::Eq: return Arithmetic::Eq;
    case Op::Lt:
    case Op::Le: return topBitIsSign ? Arithmetic::Lt : Arithmetic::ULt;
    case Op::Cast: return Arithmetic::Move;
    default: return std::nullopt;
  }
}

rt::Operand wrap(Assembler& out, Scalar type, rt::Operand word) {
  if (type == Scalar::Bool || bytesOf(type) == 8) return word;
  const int64_t signBit = int64_t{1} << (8 * bytesOf(type) - 1);
  const rt::Register low = out.compute(Arithmetic::And, {word, (2 * signBit) - 1});
  return isSigned(type) ? out.compute(Arithmetic::Sub, {out.compute(Arithmetic::Xor, {low, signBit}), signBit}) : low;
}

class DeviceValues {
 public:
  explicit DeviceValues(const ir::Module& module) : module_(module) {}

  std::unordered_set<ir::Value> find() && {
    // A loop's state may turn out to be on the device only at the end of its body.
    size_t known = 0;
    do {
      known = values_.size();
      scan(module_.body);
    } while (values_.size() != known);
    return std::move(values_);
  }

 private:
  void scan(const ir::Block& block) {
    for (const ir::Stmt* stmt : block) {
      if (isControl(module_, *stmt)) {
        scanControl(*stmt);
      } else if (hostCanCompute(module_, *stmt)) {
        for (const ir::Value input : stmt->inputs) flow(input, stmt->results[0]);
      } else if (!ir::inputOf(*stmt)) {
        values_.insert(stmt->results.begin(), stmt->results.end());
      }
    }
  }

  void scanControl(const ir::Stmt& stmt) {
    const auto* loop = stmt.as<ir::Loop>();
    for (size_t i = 0; loop && i < stmt.results.size(); ++i) flow(loop->initial[i], loop->body.params[i]);
    for (const ir::Region* region : stmt.regions) {
      scan(region->body);
      for (size_t i = 0; i < stmt.results.size(); ++i) {
        if (loop) flow(region->results[i + 1], region->params[i]);
        flow(loop ? region->params[i] : region->results[i], stmt.results[i]);
      }
    }
  }

  void flow(ir::Value from, ir::Value to) {
    if (values_.contains(from)) values_.insert(to);
  }

  const ir::Module& module_;
  std::unordered_set<ir::Value> values_;
};

}  // namespace

bool isControl(const ir::Module& module, const ir::Stmt& stmt) {
  if (!stmt.is<ir::If>() && !stmt.is<ir::Loop>()) return false;
  if (runsInOneThread(module, stmt)) return false;
  bool buffers = false;
  ir::walk({&stmt}, [&](const ir::Stmt& inner) {
    buffers |= !std::ranges::all_of(module.typesOf(inner.results), &ir::Type::isScalar);
  });
  return buffers || stmt.effects.passes || stmt.effects.outputs;
}

bool hostCanCompute(const ir::Module& module, const ir::Stmt& stmt) {
  const auto* compute = stmt.as<ir::Compute>();
  if (!compute) return false;
  const Scalar from = module.scalarOf(compute->operands[0]);
  return compute->op == Op::Select || (!isFloat(from) && !isFloat(compute->type) && counterpart(compute->op, from));
}

rt::Operand computeOnHost(Assembler& out, const ir::Module& module, const ir::Compute& compute,
                          std::span<const rt::Operand> operands) {
  if (compute.op == Op::Select) return out.compute(Arithmetic::Select, {operands.begin(), operands.end()});
  if (compute.op == Op::Cast) {
    return compute.type == Scalar::Bool ? out.negation(out.negation(operands[0]))
                                        : wrap(out, compute.type, operands[0]);
  }
  const Arithmetic op = counterpart(compute.op, module.scalarOf(compute.operands[0])).value_or(Arithmetic::Move);
  if (compute.op == Op::Le) return out.negation(out.compute(op, {operands[1], operands[0]}));
  return wrap(out, compute.type, out.compute(op, {operands[0], operands[1]}));
}

std::unordered_set<ir::Value> deviceValues(const ir::Module& module) { return DeviceValues(module).find(); }

}  // namespace pipec::plan
