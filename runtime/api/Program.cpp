#include "runtime/api/Program.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace pipec::rt {
namespace {

constexpr int32_t kSeveralLeaves = -2;

/// For each of a workspace's buffers. It follows every `Share`, whatever the path, so it may err towards "several".
std::vector<int32_t> findLeavesFed(const Plan& plan, const Interface& interface) {
  std::vector<int32_t> fed(plan.buffers, Program::kNoLeaf);
  bool changed = true;
  const auto add = [&](Buffer buffer, int32_t leaf) {
    int32_t& known = fed[buffer.id];
    if (leaf == Program::kNoLeaf || known == leaf || known == kSeveralLeaves) return;
    known = known == Program::kNoLeaf ? leaf : kSeveralLeaves;
    changed = true;
  };
  while (std::exchange(changed, false)) {
    for (const Instruction& instruction : plan.instructions | std::views::reverse) {
      if (const auto* share = std::get_if<Share>(&instruction)) add(share->source, fed[share->result.id]);
      const auto* deliver = std::get_if<Deliver>(&instruction);
      if (!deliver || plan.outputs[deliver->output].name.empty()) continue;
      int32_t leaf = interface.outputs()[deliver->output].first_leaf;
      for (const Place& place : deliver->leaves) {
        if (const auto* buffer = std::get_if<Buffer>(&place)) add(*buffer, leaf);
        ++leaf;
      }
    }
  }
  for (int32_t leaf = interface.firstOutputLeaf(); leaf < std::ssize(interface.leaves()); ++leaf) fed.push_back(leaf);
  fed.push_back(Program::kNoLeaf);
  return fed;
}

}  // namespace

Program::Program(Plan plan, std::string device, int32_t gpu, LaneMaker makeLane)
    : plan_(std::move(plan)),
      interface_(plan_),
      device_(std::move(device)),
      makeLane_(std::move(makeLane)),
      leavesFed_(findLeavesFed(plan_, interface_)) {
  const auto reads = [](const Instruction& instruction) { return std::holds_alternative<Read>(instruction); };
  const auto inputLeaves = interface_.leaves().first(interface_.firstOutputLeaf());
  info_ = {
      .device = device_.c_str(),
      .signature = interface_.signature(),
      .gpu = gpu,
      .inputs = static_cast<int32_t>(plan_.inputs.size()),
      .outputs = static_cast<int32_t>(plan_.outputs.size()),
      .leaves = static_cast<int32_t>(interface_.leaves().size()),
      .may_wait = std::ranges::any_of(plan_.instructions, reads),
      .may_fail = !plan_.sites.empty() || std::ranges::count(inputLeaves, PIPEC_OFFSETS, &pipec_leaf_info::role) > 0};
}

}  // namespace pipec::rt
