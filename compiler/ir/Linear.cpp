#include "compiler/ir/Linear.h"

#include <algorithm>
#include <unordered_map>

#include "compiler/ir/Tuning.h"
#include "compiler/limits/Budget.h"

namespace pipec::ir {
namespace {

bool isLittle(Word word) { return word + tuning::kLittleLength <= 2 * tuning::kLittleLength; }

/// A length that is about `root / divisor`.
struct Magnitude {
  Value root;
  Word divisor = 1;

  bool operator==(const Magnitude&) const = default;
};

/// Remembers, because a value may be an operand by any number of paths.
struct Magnitudes {
  const Module& module;
  std::unordered_map<Value, Magnitude> known;

  Magnitude of(Value length) { return known.contains(length) ? known[length] : known[length] = derive(length); }

  Magnitude derive(Value length) {
    limits::spend(limits::cost::kObject);
    const std::optional<Ceiling> step = ceilingOf(module, length);
    if (!step || step->op == Op::Min || step->op == Op::Select) return {length};
    const auto constant = module.constantOf(step->right);
    if (step->op == Op::FloorDiv) return {of(step->left).root, of(step->left).divisor * constant.value_or(1)};
    const bool isNear = constant ? isLittle(*constant) : step->op == Op::Max && of(step->left) == of(step->right);
    return isNear ? of(step->left) : Magnitude{length};
  }
};

}  // namespace

Linear linearize(const Module& module, Value value, const std::function<bool(Value)>& expands) {
  // Operands are older than their users, so taking the newest value first visits each once.
  std::map<Value, Word> pending{{value, 1}};
  Word constant = 0;
  Linear linear;
  while (!pending.empty()) {
    const auto [term, factor] = *pending.rbegin();
    pending.erase(term);
    limits::spend(limits::cost::kObject);
    const Compute* compute = expands(term) ? module.definedBy<Compute>(term) : nullptr;
    const auto scale = compute && compute->op == Op::Mul ? module.constantOf(compute->operands[1]) : std::nullopt;
    if (const auto word = module.constantOf(term)) {
      constant += factor * *word;
    } else if (compute && (compute->op == Op::Add || compute->op == Op::Sub)) {
      pending[compute->operands[0]] += factor;
      pending[compute->operands[1]] += compute->op == Op::Add ? factor : -factor;
    } else if (scale) {
      pending[compute->operands[0]] += factor * *scale;
    } else if (factor != 0) {
      linear.factors[term] = static_cast<int64_t>(factor + static_cast<Word>(linear.factors[term]));
    }
  }
  linear.constant = static_cast<int64_t>(constant);
  return linear;
}

bool walksBuffer(const Module& module, const Region& body) {
  const Value position = body.params[0];
  return std::ranges::any_of(body.body, [&](const Stmt* stmt) {
    const auto* load = stmt->as<Load>();
    return load && linearize(module, load->index, [&](Value v) { return v > position; }).factors.contains(position);
  });
}

bool similarLengths(const Module& module, Value a, Value b) {
  const auto first = module.constantOf(a);
  const auto second = module.constantOf(b);
  if (first && second) return isLittle(*first - *second);
  Magnitudes magnitudes{module};
  return a == b || magnitudes.of(a) == magnitudes.of(b);
}

}  // namespace pipec::ir
