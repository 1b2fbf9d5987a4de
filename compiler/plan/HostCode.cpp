#include "compiler/plan/HostCode.h"

#include <llvm/ADT/SetVector.h>

#include <algorithm>

#include "compiler/plan/Areas.h"

namespace pipec::plan {
namespace {

using ir::Op;
using rt::Arithmetic;

/// The instruction that does the operation on 64-bit words, or the most of it, if one does.
std::optional<Arithmetic> counterpart(Op op, Scalar type) {
  const bool topBitIsSign = type != Scalar::U64;
  switch (op) {
    case Op::Add: return Arithmetic::Add;
    case Op::Sub: return Arithmetic::Sub;
    case Op::Mul: return Arithmetic::Mul;
    case Op::FloorDiv: return topBitIsSign ? Arithmetic::Div : Arithmetic::UDiv;
    case Op::Mod: return topBitIsSign ? std::optional(Arithmetic::Mod) : std::nullopt;
    case Op::Min: return topBitIsSign ? Arithmetic::Min : Arithmetic::ULt;
    case Op::Max: return topBitIsSign ? Arithmetic::Max : Arithmetic::ULt;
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

/// Follows the program as the planner will, and so foresees what the host learns where it waits to branch.
class DeviceValues {
 public:
  explicit DeviceValues(const ir::Module& module) : module_(module) {}

  std::unordered_set<ir::Value> find() && {
    // A loop's state may turn out to be on the device only at the end of its body.
    size_t known = 0;
    do {
      known = values_.size();
      scan(module_.body, [] {});
    } while (values_.size() != known);
    return std::move(values_);
  }

 private:
  bool isKnown(ir::Value value) const { return !values_.contains(value) || learnt_.contains(value.id); }

  /// What the host learns in the block is forgotten after `atEnd`.
  void scan(const ir::Block& block, llvm::function_ref<void()> atEnd) {
    const size_t learntBefore = learnt_.size();
    for (const ir::Stmt* stmt : block) {
      if (isControl(module_, *stmt)) {
        stmt->is<ir::If>() ? scanBranch(*stmt) : scanLoop(*stmt);
      } else if (hostCanCompute(module_, *stmt)) {
        if (llvm::none_of(stmt->inputs, [&](ir::Value v) { return values_.contains(v); })) continue;
        values_.insert(stmt->results[0]);
        if (llvm::all_of(stmt->inputs, [&](ir::Value v) { return isKnown(v); })) learnt_.insert(stmt->results[0].id);
      } else if (!ir::inputOf(*stmt)) {
        values_.insert(stmt->results.begin(), stmt->results.end());
      }
    }
    atEnd();
    while (learnt_.size() > learntBefore) learnt_.pop_back();
  }

  void scanBranch(const ir::Stmt& stmt) {
    if (!isKnown(stmt.as<ir::If>()->condition)) learn(integersAmong(module_, stmt.inputs));
    for (const ir::Region* arm : stmt.regions) scan(arm->body, [&] { flow(arm->results, stmt.results); });
  }

  void scanLoop(const ir::Stmt& stmt) {
    const ir::Loop& loop = *stmt.as<ir::Loop>();
    const ir::Values& state = loop.body.params;
    bool waits = false;
    scan(loop.body.body, [&] {
      if ((waits = !isKnown(loop.body.results[0]))) learn(integersAmong(module_, loop.body.results));
      flow(llvm::ArrayRef(loop.body.results).drop_front(), state);
    });
    if (waits) learn(integersAmong(module_, loop.initial));
    flow(loop.initial, state);
    flow(state, stmt.results);
  }

  void learn(ir::Values values) {
    while (!values.empty()) {
      const ir::Value value = values.pop_back_val();
      if (isKnown(value)) continue;
      learnt_.insert(value.id);
      const ir::Stmt* stmt = module_.definitionOf(value);
      if (stmt && hostCanCompute(module_, *stmt)) llvm::append_range(values, stmt->operands);
    }
  }

  void flow(llvm::ArrayRef<ir::Value> sources, const ir::Values& targets) {
    for (const auto [from, to] : llvm::zip_equal(sources, targets)) {
      if (!isKnown(from)) values_.insert(to);
    }
  }

  const ir::Module& module_;
  std::unordered_set<ir::Value> values_;
  llvm::SetVector<uint32_t> learnt_;  ///< Those of them that the host has at this point.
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

ir::Values integersAmong(const ir::Module& module, ir::Values values) {
  llvm::erase_if(values, [&](ir::Value v) { return !module.typeOf(v).isScalar() || isFloat(module.scalarOf(v)); });
  return values;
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
  const rt::Register result = out.compute(op, {operands[0], operands[1]});
  if (op == Arithmetic::ULt && compute.op != Op::Lt) {
    const bool isMin = compute.op == Op::Min;
    return out.compute(Arithmetic::Select, {result, operands[isMin ? 0 : 1], operands[isMin ? 1 : 0]});
  }
  return wrap(out, compute.type, result);
}

std::unordered_set<ir::Value> deviceValues(const ir::Module& module) { return DeviceValues(module).find(); }

}  // namespace pipec::plan
