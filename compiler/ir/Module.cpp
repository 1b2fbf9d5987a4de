#include "compiler/ir/Module.h"

#include <algorithm>

#include "compiler/ir/Tuning.h"
#include "compiler/limits/Budget.h"
#include "compiler/limits/Limits.h"
#include "runtime/plan/Plan.h"

namespace pipec::ir {
namespace {

int64_t costOf(const Module& module, const Compute& node) {
  const auto* source = module.definedBy<Combine>(node.operands[0]);
  if (node.op == Op::Cast && source && !source->sums.empty()) return 0;  // Kernels have the narrow total at hand.
  const bool isWide = node.type == Scalar::F64 || module.scalarOf(node.operands[0]) == Scalar::F64;
  return node.op == Op::Cast && isWide ? tuning::kConversionCost : infoOf(node.op).cost;
}

/// Fills in what the node does by itself, without its regions.
void describe(const Module& module, Stmt& stmt) {
  Effects& effects = stmt.effects;
  const auto costs = [&](int64_t cost) { stmt.cost = cost; };
  std::visit(
      Overloaded{
          [&](const Input&) {},
          [&](const Supplied&) {},
          [&](const Output&) { effects.outputs = true; },
          [&](const Compute& n) { costs(costOf(module, n)); },
          [&](const Lookup&) { costs(tuning::kLoadCost); },
          [&](const Check&) { effects.fails = true, costs(2); },
          [&](const If&) { costs(2); },
          [&](const Loop& n) { effects.loops = !n.bounded, costs(tuning::kLoopCost); },
          [&](const Map&) {},
          [&](const At&) { effects.fails = true, costs(tuning::kLoadCost); },  // The view may hold checks.
          [&](const Flatten&) { effects.passes = true; },
          [&](const Load&) { effects.loads = true, costs(tuning::kLoadCost); },
          [&](const Pass&) { effects.passes = true, costs(tuning::kLoopCost); },
          [&](const Combine& n) { costs(std::ssize(n.initial)); },
          [&](const Store&) { costs(tuning::kLoadCost); },
          [&](const Accumulate& n) {
            costs(n.algebra == Algebra::Exact ? 2 * tuning::kLoadCost : 4 * tuning::kLoopCost);
          },
          [&](const Sort& n) { effects.passes = true, effects.fails = n.site.has_value(), costs(tuning::kLoopCost); },
          [&](const Claim&) { effects.passes = true, costs(tuning::kLoopCost); },
          [&](const Prefer&) {},
          [&](const OnGpu&) {},
          [&](const Call& n) {
            const std::optional<Extern::Code>& code = n.callee->code;
            // Like a loop, it may never end for values that the script keeps from it.
            effects.loops = !code || !code->isHarmless;
            costs(code ? code->instructions : tuning::kLoopCost);
          },
          [&](const Launch&) { effects.passes = true, costs(tuning::kLoopCost); },
          [&](const GroupBy&) {},
          [&](const Slice&) {},
          [&](const Summary&) {},
          [&](const Carry&) {},
          [&](const DebugTest&) {},
      },
      stmt.node);
}

}  // namespace

Module::Module() = default;
Module::Module(Module&&) noexcept = default;
Module& Module::operator=(Module&&) noexcept = default;
Module::~Module() = default;

Value Module::newValue(Type type, Bounds bounds) {
  values_.push_back({type, bounds, std::nullopt, nullptr});
  return {static_cast<uint32_t>(values_.size() - 1)};
}

Value Module::intern(Type type, Word word) {
  const uint32_t kind = (static_cast<uint32_t>(type.scalar) << 16) | (type.rank << 1) | (type.stored ? 1 : 0);
  Value& value = constants_[{kind, word}];
  if (!value) {
    const auto number = static_cast<int64_t>(word);
    value = newValue(type, type.isScalar() && isSigned(type.scalar) ? Bounds{number, number} : Bounds{});
    values_[value.id].constant = word;
  }
  return value;
}

Value Module::constant(Scalar type, Word word) { return intern({type}, wrapTo(type, word)); }

Value Module::zero(Type type) { return intern(type, 0); }

Values Module::zerosLike(const Values& values) {
  Values zeros;
  for (const Value value : values) zeros.push_back(zero(typeOf(value)));
  return zeros;
}

const Stmt* Module::add(Node node, Values results) {
  limits::spend(limits::cost::kStep, limits::kStepsPerNewOperation);
  Stmt& stmt = statements_.emplace_back();
  stmt.node = std::move(node);
  stmt.results = std::move(results);
  const Stmt* replaced = stmt.results.empty() ? nullptr : definitionOf(stmt.results[0]);
  stmt.origin = replaced ? replaced->origin : origin;
  for (const Value result : stmt.results) values_[result.id].definition = &stmt;

  const Parts parts = partsOf(stmt.node);
  for (const Value* operand : parts.operands) stmt.operands.push_back(*operand);
  stmt.regions.assign(parts.regions.begin(), parts.regions.end());
  stmt.positional = guardOf(stmt.node) != nullptr;
  gatherInputs(stmt);

  describe(*this, stmt);
  if (stmt.is<Map>()) return &stmt;  // Its body runs where it is read.
  for (const Region* region : stmt.regions) {
    stmt.effects |= effectsOf(region->body);
    stmt.cost += costOf(region->body);
  }
  return &stmt;
}

void Module::gatherInputs(Stmt& stmt) const {
  Values used = stmt.operands;
  Values defined;
  for (const Region* region : stmt.regions) {
    defined.append(region->params);
    used.append(region->results);
    for (const Stmt* inner : region->body) {
      used.append(inner->inputs);
      defined.append(inner->results);
    }
  }
  limits::spend(limits::cost::kObject, used.size());
  std::ranges::sort(used);
  std::ranges::sort(defined);
  used.erase(std::unique(used.begin(), used.end()), used.end());
  for (const Value value : used) {
    if (!constantOf(value) && !std::ranges::binary_search(defined, value)) stmt.inputs.push_back(value);
  }
}

std::vector<Type> Module::typesOf(const Values& values) const {
  std::vector<Type> types;
  types.reserve(values.size());
  for (const Value value : values) types.push_back(typeOf(value));
  return types;
}

const Values* Module::operandsOf(Value value, Op op) const {
  const auto* compute = definedBy<Compute>(value);
  return compute && compute->op == op ? &compute->operands : nullptr;
}

size_t Module::positionOf(Value value) const {
  const Values& results = definitionOf(value)->results;
  // Results that were made together are numbered in order.
  if (const size_t guess = value.id - results[0].id; guess < results.size() && results[guess] == value) return guess;
  return std::ranges::find(results, value) - results.begin();
}

Value Module::originOf(Value value) const {
  const auto* pass = definedBy<Pass>(value);
  return pass ? originOf(pass->body.results[positionOf(value)]) : value;
}

}  // namespace pipec::ir
