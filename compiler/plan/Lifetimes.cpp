#include "compiler/plan/Lifetimes.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "runtime/Overloaded.h"

namespace pipec::plan {
namespace {

using Buffers = std::set<rt::Buffer>;

struct Access {
  Buffers used;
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
      if (const auto* field = std::get_if<rt::BufferField>(&argument)) access.used.insert(field->buffer);
    }
  }
  if (const auto* deliver = std::get_if<rt::Deliver>(&instruction)) {
    for (const rt::Place& place : deliver->leaves) {
      if (const auto* buffer = std::get_if<rt::Buffer>(&place)) access.used.insert(*buffer);
    }
  }
  return access;
}

/// Of each instruction, and of the end: the buffers that some path from just before it uses.
std::vector<Buffers> liveness(const std::vector<rt::Instruction>& code) {
  std::vector<Buffers> live(code.size() + 1);
  std::map<uint32_t, Buffers> atLabel;
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = code.size(); i-- > 0;) {
      Buffers before = live[i + 1];
      if (const auto* jump = std::get_if<rt::Jump>(&code[i])) {
        if (jump->unless == rt::Operand(0)) before.clear();
        before.merge(Buffers(atLabel[jump->target.id]));
      }
      Access access = accessOf(code[i]);
      if (access.assigned) before.erase(*access.assigned);
      before.merge(access.used);
      if (const auto* label = std::get_if<rt::Label>(&code[i])) atLabel[label->id] = before;
      changed |= before != live[i];
      live[i] = std::move(before);
    }
  }
  return live;
}

}  // namespace

void insertFrees(rt::Plan& plan) {
  std::vector<rt::Instruction> code = std::move(plan.instructions);
  const std::vector<Buffers> live = liveness(code);
  std::map<uint32_t, Buffers> arriving;
  for (size_t i = 0; i < code.size(); ++i) {
    if (const auto* jump = std::get_if<rt::Jump>(&code[i])) arriving[jump->target.id].merge(Buffers(live[i]));
  }

  plan.instructions.clear();
  for (size_t i = 0; i < code.size(); ++i) {
    Buffers held = live[i];
    if (const auto assigned = accessOf(code[i]).assigned) held.insert(*assigned);
    if (const auto* label = std::get_if<rt::Label>(&code[i])) held.merge(arriving[label->id]);
    plan.instructions.push_back(std::move(code[i]));
    for (const rt::Buffer buffer : held) {
      if (!live[i + 1].contains(buffer)) plan.instructions.emplace_back(rt::Free{buffer});
    }
  }
}

}  // namespace pipec::plan
