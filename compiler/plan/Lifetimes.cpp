#include "compiler/plan/Lifetimes.h"

#include <llvm/ADT/SparseBitVector.h>

#include <algorithm>
#include <map>
#include <optional>

#include "runtime/values/Overloaded.h"

namespace pipec::plan {
namespace {

/// By their ids. There is a set for each instruction, so each must be small.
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
        before |= atLabel[jump->target.id];
      }
      const Access access = accessOf(code[i]);
      if (access.assigned) before.reset(access.assigned->id);
      for (const rt::Buffer buffer : access.used) before.set(buffer.id);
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
    if (const auto* jump = std::get_if<rt::Jump>(&code[i])) arriving[jump->target.id] |= live[i];
  }

  plan.instructions.clear();
  for (size_t i = 0; i < code.size(); ++i) {
    Buffers held = live[i];
    if (const auto assigned = accessOf(code[i]).assigned) held.set(assigned->id);
    if (const auto* label = std::get_if<rt::Label>(&code[i])) held |= arriving[label->id];
    plan.instructions.push_back(std::move(code[i]));
    held.intersectWithComplement(live[i + 1]);
    for (const uint32_t id : held) plan.instructions.emplace_back(rt::Free{{id}});
  }
}

}  // namespace pipec::plan
