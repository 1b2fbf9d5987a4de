#include "compiler/plan/Residents.h"

#include <algorithm>

namespace pipec::plan {
namespace {

class Residents {
 public:
  Residents(rt::Plan& plan, const std::set<uint32_t>& scriptBodies, Target& target)
      : plan_(plan), scriptBodies_(scriptBodies), target_(target) {}

  void add(rt::Body body) {
    for (size_t i = 0; i < plan_[body].size(); ++i) {
      if (isScriptLoop(plan_[body][i])) {
        auto& loop = std::get<rt::Loop>(plan_[body][i]);
        if (!generate(loop)) add(loop.body);
      } else if (const auto* found = std::get_if<rt::If>(&plan_[body][i])) {
        const rt::If branch = *found;
        const bool loops = std::ranges::any_of(plan_[branch.then], [&](const auto& op) { return isScriptLoop(op); });
        if ((loops || (body.id == rt::Plan::kMain.id && scriptBodies_.contains(branch.then.id))) && enclose(body, i))
          continue;
        add(branch.then);
        add(branch.otherwise);
      }
    }
  }

 private:
  bool isScriptLoop(const rt::Instruction& instruction) const {
    const auto* loop = std::get_if<rt::Loop>(&instruction);
    return loop && scriptBodies_.contains(loop->body.id);
  }

  bool generate(rt::Loop& loop) {
    std::optional<rt::Kernel> kernel = target_.generateResident(plan_, loop);
    if (!kernel) return false;
    loop.resident = plan_.kernels.size();
    plan_.kernels.push_back(*std::move(kernel));
    return true;
  }

  /// So that a run need not wait for an `if`, nor for the first test of a `while`, the test and the branch at `place`
  /// become a loop of one round, whose place it then is.
  bool enclose(rt::Body body, size_t& place) {
    size_t first = place;
    for (size_t i = place; i-- > 0;) {
      const rt::Instruction& earlier = plan_[body][i];
      if (std::holds_alternative<rt::Read>(earlier)) {
        first = i;
      } else if (!std::holds_alternative<rt::Compute>(earlier) && !std::holds_alternative<rt::Free>(earlier)) {
        break;
      }
    }
    if (first == place) return false;
    const auto at = [&](size_t index) { return plan_[body].begin() + static_cast<ptrdiff_t>(index); };
    rt::Loop once{plan_.add({at(first), at(place + 1)}), 0};
    if (!generate(once)) {
      plan_.bodies.pop_back();
      return false;
    }
    *plan_[body].erase(at(first), at(place)) = std::move(once);
    place = first;
    return true;
  }

  rt::Plan& plan_;
  const std::set<uint32_t>& scriptBodies_;
  Target& target_;
};

}  // namespace

void addResidents(rt::Plan& plan, const std::set<uint32_t>& scriptBodies, Target& target) {
  Residents(plan, scriptBodies, target).add(rt::Plan::kMain);
}

}  // namespace pipec::plan
