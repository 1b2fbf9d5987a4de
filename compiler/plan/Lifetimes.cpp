#include "compiler/plan/Lifetimes.h"

#include <llvm/ADT/SparseBitVector.h>

#include <algorithm>
#include <optional>
#include <ranges>

namespace pipec::plan {
namespace {

/// By their ids.
using Buffers = llvm::SparseBitVector<1024>;

struct Access {
  std::vector<rt::Buffer> used;
  std::optional<rt::Buffer> assigned;
};

Access accessOf(const rt::Instruction& instruction) {
  Access access;
  if (const auto* allocate = std::get_if<rt::Allocate>(&instruction)) access.assigned = allocate->result;
  if (const auto* share = std::get_if<rt::Share>(&instruction)) access = {{share->source}, share->result};
  if (const auto* detach = std::get_if<rt::Detach>(&instruction)) access.used = {detach->buffer};
  if (const auto* capacity = std::get_if<rt::Capacity>(&instruction)) access.used = {capacity->buffer};
  if (const auto* launch = std::get_if<rt::Launch>(&instruction)) {
    for (const rt::Argument& argument : launch->arguments) {
      if (const auto* field = std::get_if<rt::BufferField>(&argument)) access.used.push_back(field->buffer);
    }
  }
  if (const auto* deliver = std::get_if<rt::Deliver>(&instruction)) {
    for (const rt::Place& place : deliver->leaves) {
      if (const auto* buffer = std::get_if<rt::Buffer>(&place)) access.used.push_back(*buffer);
    }
  }
  return access;
}

/// Turns the buffers that are live after a body, which means that some path from there uses them, into those that are
/// live before it. A loop's later rounds use nothing that its first does not, so one sweep is enough.
Buffers liveBefore(const rt::Plan& plan, rt::Body body, Buffers live);

Buffers liveBefore(const rt::Plan& plan, const rt::Instruction& instruction, Buffers live) {
  if (const auto* loop = std::get_if<rt::Loop>(&instruction)) return liveBefore(plan, loop->body, live);
  if (const auto* branch = std::get_if<rt::If>(&instruction)) {
    return liveBefore(plan, branch->then, live) | liveBefore(plan, branch->otherwise, live);
  }
  const Access access = accessOf(instruction);
  if (access.assigned) live.reset(access.assigned->id);
  for (const rt::Buffer buffer : access.used) live.set(buffer.id);
  return live;
}

Buffers liveBefore(const rt::Plan& plan, rt::Body body, Buffers live) {
  for (const rt::Instruction& instruction : plan[body] | std::views::reverse) {
    live = liveBefore(plan, instruction, std::move(live));
  }
  return live;
}

void prependFrees(rt::Instructions& code, const Buffers& dead) {
  rt::Instructions frees;
  for (const uint32_t id : dead) frees.emplace_back(rt::Free{{id}});
  code.insert(code.begin(), frees.begin(), frees.end());
}

/// Takes the buffers that are live after the body, and gives those that are live before it.
Buffers addFrees(rt::Plan& plan, rt::Body body, Buffers live) {
  rt::Instructions backwards;
  for (rt::Instruction& instruction : plan[body] | std::views::reverse) {
    const Buffers after = live;
    Buffers held;
    if (const auto* branch = std::get_if<rt::If>(&instruction)) {
      const Buffers then = addFrees(plan, branch->then, after);
      const Buffers otherwise = addFrees(plan, branch->otherwise, after);
      prependFrees(plan[branch->then], otherwise - then);
      prependFrees(plan[branch->otherwise], then - otherwise);
      live = then | otherwise;
    } else if (const auto* loop = std::get_if<rt::Loop>(&instruction)) {
      held = after | liveBefore(plan, loop->body, after);
      live = addFrees(plan, loop->body, held);
      prependFrees(plan[loop->body], held - live);
    } else {
      held = live = liveBefore(plan, instruction, after);
      if (const auto assigned = accessOf(instruction).assigned) held.set(assigned->id);
    }
    for (const uint32_t id : held - after) backwards.emplace_back(rt::Free{{id}});
    backwards.push_back(std::move(instruction));
  }
  plan[body].assign(std::move_iterator(backwards.rbegin()), std::move_iterator(backwards.rend()));
  return live;
}

}  // namespace

void insertFrees(rt::Plan& plan) {
  const Buffers live = addFrees(plan, rt::Plan::kMain, {});
  if (plan.rehearsal) addFrees(plan, *plan.rehearsal, live);
}

}  // namespace pipec::plan
