#include "compiler/driver/run/Foresight.h"

#include <array>
#include <span>

#include "runtime/values/Overloaded.h"

namespace pipec::driver {
namespace {

std::optional<rt::Register> assignedBy(const rt::Instruction& instruction) {
  const auto resultOf = [](const auto& op) -> std::optional<rt::Register> {
    if constexpr (requires { rt::Register(op.result); }) return op.result;
    return std::nullopt;
  };
  return std::visit(resultOf, instruction);
}

class Registers {
 public:
  /// Those that a branch or a loop assigns are never known.
  explicit Registers(const rt::Plan& plan) {
    for (const rt::Instruction& instruction : std::views::join(std::span(plan.bodies).subspan(1))) {
      if (const auto name = assignedBy(instruction)) varying_.insert(*name);
    }
  }

  void set(rt::Register name, Foresight known) {
    if (!varying_.contains(name)) known_[name] = std::move(known);
  }

  template <typename Variant>
  Foresight of(const Variant& place) {
    return std::visit(rt::Overloaded{[](int64_t number) { return Foresight{number}; },
                                     [&](rt::Register name) { return known_[name]; }, [](auto) { return Foresight{}; }},
                      place);
  }

  Foresight compute(const rt::Compute& op) {
    using enum rt::Arithmetic;
    std::array<Word, 3> words{};
    // These are what lengths are made with.
    bool isKnown = op.op == Add || op.op == Sub || op.op == Mul || op.op == Div || op.op == Min || op.op == Max;
    bool isChoice = op.op == Min || op.op == Max || op.op == Select;
    std::set<std::string> choices;
    for (size_t i = 0; i < op.operands.size(); ++i) {
      Foresight operand = of(op.operands[i]);
      isKnown &= operand.word.has_value();
      words[i] = operand.word.value_or(0);
      if (op.op == Select && i == 0) continue;
      isChoice &= !operand.oneOf.empty();
      choices.merge(operand.oneOf);
    }
    Foresight result;
    if (isKnown) result.word = apply(op.op, words[0], words[1], words[2]);
    if (isChoice) result.oneOf = std::move(choices);
    return result;
  }

 private:
  std::set<rt::Register> varying_;
  std::map<rt::Register, Foresight> known_;
};

}  // namespace

Foresight foresee(const rt::Plan& plan, const std::string& output, size_t leaf,
                  const std::map<std::string, std::vector<int64_t>>& inputs) {
  Registers registers(plan);
  for (const rt::Input& input : plan.inputs) {
    const auto given = inputs.find(input.name);
    for (size_t i = 0; given != inputs.end() && i < input.leaves.size(); ++i) {
      Foresight known;
      if (i < given->second.size()) known.word = given->second[i];
      if (i == 0) known.oneOf = {input.name};
      if (const auto* name = std::get_if<rt::Register>(&input.leaves[i])) registers.set(*name, std::move(known));
    }
  }
  for (const rt::Instruction& instruction : plan[rt::Plan::kMain]) {
    const auto* compute = std::get_if<rt::Compute>(&instruction);
    if (const auto name = assignedBy(instruction))
      registers.set(*name, compute ? registers.compute(*compute) : Foresight{});
    const auto* deliver = std::get_if<rt::Deliver>(&instruction);
    if (deliver && plan.outputs[deliver->output].name == output) return registers.of(deliver->leaves.at(leaf));
  }
  return {};
}

}  // namespace pipec::driver
