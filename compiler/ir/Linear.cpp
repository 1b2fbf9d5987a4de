#include "compiler/ir/Linear.h"

namespace pipec::ir {

Linear linearize(const Module& module, Value value, const std::function<bool(Value)>& expands) {
  // Operands are older than their users, so taking the newest value first visits each once.
  std::map<Value, Word> pending{{value, 1}};
  Word constant = 0;
  Linear linear;
  while (!pending.empty()) {
    const auto [term, factor] = *pending.rbegin();
    pending.erase(term);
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

}  // namespace pipec::ir
