#include "runtime/plan/PlanVerifier.h"

#include <algorithm>

#include "runtime/plan/Residence.h"

namespace pipec::rt {
namespace {

// The machine sizes its tables by these counts, so a damaged one must not be able to ask for all memory.
constexpr uint32_t kMaxNames = 1 << 22;

size_t operandCount(Arithmetic op) {
  if (op == Arithmetic::Move) return 1;
  return op == Arithmetic::Select ? 3 : 2;
}

class Verifier {
 public:
  explicit Verifier(const Plan& plan) : plan_(plan), entered_(plan.bodies.size()), delivered_(plan.outputs.size()) {}

  std::optional<std::string> run() && {
    checkDeclarations();
    check(Plan::kMain);
    if (plan_.rehearsal) check(*plan_.rehearsal);
    for (const Instruction& instruction : plan_.instructions()) check(instruction);
    for (size_t i = 0; i < plan_.outputs.size(); ++i) {
      require(delivered_[i] || plan_.outputs[i].name.empty(), "an output is never delivered");
    }
    return std::move(fault_);
  }

 private:
  bool require(bool holds, std::string_view otherwise) {
    if (!holds && !fault_) fault_ = otherwise;
    return holds;
  }

  void checkDeclarations() {
    require(std::max({plan_.registers, plan_.buffers, plan_.slots}) <= kMaxNames, "the plan is too large");
    require(plan_.slots >= kReservedSlots, "the frame has no room for a failure");
    for (const Input& input : plan_.inputs) {
      checkLeaves(input.type, input.leaves);
      if (input.supplied) check(*input.supplied);
    }
    for (const auto [result, input] : plan_.updates) check(result), check(input);
    for (const Site& site : plan_.sites) {
      require(site.values.size() < plan_.slots, "a site has too many values");
    }
  }

  template <typename Choice>
  void checkLeaves(const Type& type, const std::vector<Choice>& places) {
    auto fits = [](Leaf leaf, const Choice& place) { return leaf.column == std::holds_alternative<Buffer>(place); };
    require(std::ranges::equal(leavesOf(type), places, fits), "the leaves of a value do not match its type");
    check(places);
  }

  bool checkKernel(uint32_t kernel) { return require(kernel < plan_.kernels.size(), "a kernel is undeclared"); }

  void check(int64_t) {}
  void check(Register name) { require(name.id < plan_.registers, "a register is undeclared"); }
  void check(Buffer name) { require(name.id < plan_.buffers, "a buffer is undeclared"); }
  void check(Slot name) { require(name.id < plan_.slots, "a slot is undeclared"); }
  void check(Body name) {
    if (require(name.id < entered_.size() && !entered_[name.id], "the bodies are not a tree")) entered_[name.id] = true;
  }
  void check(BufferField field) { check(field.buffer); }

  template <typename... Choices>
  void check(const std::variant<Choices...>& part) {
    std::visit([&](const auto& choice) { check(choice); }, part);
  }
  template <typename Part>
  void check(const std::vector<Part>& parts) {
    for (const Part& part : parts) check(part);
  }
  template <typename... Parts>
  void checkAll(const Parts&... parts) {
    (check(parts), ...);
  }

  void check(const Free& op) { check(op.buffer); }
  void check(const Share& op) { checkAll(op.result, op.source); }
  void check(const Detach& op) { check(op.buffer); }
  void check(const Capacity& op) { checkAll(op.result, op.buffer); }
  void check(const Read& op) { checkAll(op.result, op.slot); }
  void check(const Patience& op) { checkAll(op.result); }
  void check(const If& op) { checkAll(op.condition, op.then, op.otherwise); }

  void check(const Loop& op) {
    checkAll(op.body, op.again);
    if (!op.resident || !checkKernel(*op.resident)) return;
    require(plan_.kernels[*op.resident].arguments == static_cast<uint32_t>(ResidentArgument::Count),
            "the number of arguments is wrong");
  }

  void check(const Compute& op) {
    checkAll(op.result, op.operands);
    require(op.operands.size() == operandCount(op.op), "the number of operands is wrong");
  }

  void check(const Allocate& op) {
    checkAll(op.result, op.count);
    require(op.itemBytes > 0, "an item has no size");
  }

  void check(const Residency& op) {
    check(op.result);
    checkKernel(op.kernel);
  }

  void check(const Launch& op) {
    checkAll(op.blocks, op.arguments);
    if (op.block) checkAll(op.block->threads, op.block->sharedBytes, op.block->crew);
    if (op.layers) checkAll(op.layers->blocksY, op.layers->blocksZ);
    if (!checkKernel(op.kernel)) return;
    require(op.arguments.size() == plan_.kernels[op.kernel].arguments, "the number of arguments is wrong");
  }

  void check(const Require& op) {
    checkAll(op.condition, op.values);
    if (!require(op.site < plan_.sites.size(), "a site is undeclared")) return;
    require(op.values.size() == plan_.sites[op.site].values.size(), "the number of values is wrong");
  }

  void check(const Deliver& op) {
    if (!require(op.output < plan_.outputs.size(), "an output is undeclared")) return;
    checkLeaves(plan_.outputs[op.output].type, op.leaves);
    delivered_[op.output] = true;
  }

  void check(const Destination& op) {
    check(op.result);
    if (!require(op.output < plan_.outputs.size(), "an output is undeclared")) return;
    const std::vector<Leaf> leaves = leavesOf(plan_.outputs[op.output].type);
    require(op.leaf < leaves.size() && !leaves[op.leaf].column, "a destination is not that of a scalar");
  }

  const Plan& plan_;
  std::vector<bool> entered_;
  std::vector<bool> delivered_;
  std::optional<std::string> fault_;
};

}  // namespace

std::optional<std::string> findFault(const Plan& plan) { return Verifier(plan).run(); }

}  // namespace pipec::rt
