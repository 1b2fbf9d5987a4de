#include "runtime/api/Program.h"

#include <algorithm>
#include <utility>

namespace pipec::rt {
namespace {

constexpr int32_t kSeveralLeaves = -2;

/// For each of a workspace's buffers. It follows every `Share`, whatever the path, so it may err towards "several".
std::vector<int32_t> findLeavesFed(const Plan& plan, const Interface& interface) {
  std::vector<int32_t> fed(plan.buffers, Program::kNoLeaf);
  std::vector<std::vector<Buffer>> sources(plan.buffers);
  std::vector<std::pair<Buffer, int32_t>> pending;
  for (const Instruction& instruction : plan.instructions()) {
    if (const auto* share = std::get_if<Share>(&instruction)) sources[share->result.id].push_back(share->source);
    const auto* deliver = std::get_if<Deliver>(&instruction);
    if (!deliver || plan.outputs[deliver->output].name.empty()) continue;
    int32_t leaf = interface.outputs()[deliver->output].first_leaf;
    for (const Place& place : deliver->leaves) {
      if (const auto* buffer = std::get_if<Buffer>(&place)) pending.emplace_back(*buffer, leaf);
      ++leaf;
    }
  }
  while (!pending.empty()) {
    const auto [buffer, leaf] = pending.back();
    pending.pop_back();
    int32_t& known = fed[buffer.id];
    if (known == leaf || known == kSeveralLeaves) continue;
    known = known == Program::kNoLeaf ? leaf : kSeveralLeaves;
    for (const Buffer source : sources[buffer.id]) pending.emplace_back(source, known);
  }
  for (int32_t leaf = interface.firstOutputLeaf(); leaf < std::ssize(interface.leaves()); ++leaf) fed.push_back(leaf);
  fed.push_back(Program::kNoLeaf);
  return fed;
}

int32_t leafOfInput(const Plan& plan, Buffer buffer) {
  int32_t leaf = 0;
  for (const Input& input : plan.inputs) {
    for (const auto& name : input.leaves) {
      if (name == decltype(input.leaves)::value_type(buffer)) return leaf;
      ++leaf;
    }
  }
  return Program::kNoLeaf;
}

}  // namespace

Program::Program(Plan plan, Loaded loaded)
    : plan_(std::move(plan)),
      interface_(plan_),
      loaded_(std::move(loaded)),
      leavesFed_(findLeavesFed(plan_, interface_)) {
  const auto reads = [](const Instruction& instruction) {
    const auto* read = std::get_if<Read>(&instruction);
    return read && !read->isOptional;
  };
  const auto inputLeaves = interface_.leaves().first(interface_.firstOutputLeaf());
  // A run checks those itself, and learns of a failure only later.
  const bool hasOffsets = std::ranges::count(inputLeaves, PIPEC_OFFSETS, &pipec_leaf_info::role) > 0;
  if (!hasOffsets) {
    for (const auto [result, input] : plan_.updates) updates_.push_back({leafFedBy(result), leafOfInput(plan_, input)});
  }
  info_ = {.device = loaded_.kind.c_str(),
           .signature = interface_.signature(),
           .gpu = loaded_.gpu,
           .inputs = static_cast<int32_t>(plan_.inputs.size()),
           .outputs = static_cast<int32_t>(plan_.outputs.size()),
           .leaves = static_cast<int32_t>(interface_.leaves().size()),
           .may_wait = std::ranges::any_of(plan_.instructions(), reads),
           .may_fail = !plan_.sites.empty() || hasOffsets};
}

}  // namespace pipec::rt
