#include "compiler/codegen/resident/Reach.h"

#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

#include "runtime/values/Overloaded.h"

namespace pipec::codegen {

using namespace rt;

Reach::Reach(const Plan& plan, const Loop& loop, std::function<bool(uint32_t)> canRun)
    : plan_(plan), canRun_(std::move(canRun)) {
  add(loop);
}

bool Reach::isBlocked(Body body) const {
  if (const auto known = blocked_.find(body.id); known != blocked_.end()) return known->second;
  const Overloaded blocks{
      [&](const Launch& op) { return !canRun_(op.kernel); },
      [&](const If& op) { return isBlocked(op.then) && isBlocked(op.otherwise); },
      [&](const Loop& op) { return isBlocked(op.body); },
      [](const Deliver&) { return true; },
      [](const Destination&) { return true; },
      [](const auto&) { return false; },
  };
  return blocked_[body.id] =
             std::ranges::any_of(plan_[body], [&](const Instruction& op) { return std::visit(blocks, op); });
}

std::vector<Buffer> Reach::aliasesOf(Buffer buffer) const {
  std::vector<Buffer> aliases{buffer};
  for (size_t i = 0; i < aliases.size(); ++i) {
    for (auto [share, end] = shares_.equal_range(aliases[i]); share != end; ++share) {
      if (std::ranges::count(aliases, share->second) == 0) aliases.push_back(share->second);
    }
  }
  return {aliases.begin() + 1, aliases.end()};
}

template <class... Parts>
void Reach::name(const Parts&... parts) {
  const Overloaded one{
      [](int64_t) {},
      [&](Register word) { registers.insert(word); },
      [&](Buffer buffer) { buffers.insert(buffer); },
      [&](BufferField field) { buffers.insert(field.buffer); },
      [&]<class... Choices>(const std::variant<Choices...>& part) { std::visit([&](auto own) { name(own); }, part); },
      [&]<class Part>(const std::vector<Part>& list) { std::ranges::for_each(list, [&](auto own) { name(own); }); },
  };
  (one(parts), ...);
}

void Reach::add(const Loop& loop) {
  const llvm::SaveAndRestore repeats(repeats_, repeats_ || loop.again != Operand(0));
  name(loop.again);
  add(loop.body);
}

void Reach::add(Body body) {
  isWhole = isWhole && !isBlocked(body);
  if (isBlocked(body)) return;
  const Overloaded addOne{
      [&](const Compute& op) { name(op.result, op.operands); },
      [&](const Allocate& op) { name(op.result, op.count); },
      [&](const Free& op) { name(op.buffer); },
      [&](const Share& op) {
        name(op.result, op.source);
        shares_.insert({{op.result, op.source}, {op.source, op.result}});
      },
      [&](const Detach& op) { name(op.buffer); },
      [&](const Capacity& op) { name(op.result, op.buffer); },
      [&](const Residency& op) { name(op.result); },
      [&](const Patience& op) { name(op.result); },
      [&](const Launch& op) {
        kernels.insert(op.kernel);
        name(op.blocks, op.arguments);
        if (op.block) name(op.block->threads, op.block->sharedBytes, op.block->crew);
      },
      [&](const Read& op) {
        name(op.result);
        waits |= repeats_ && !op.isOptional && op.slot != kFailureSlot;
      },
      [&](const Require& op) { name(op.condition, op.values); },
      [&](const If& op) { name(op.condition), add(op.then), add(op.otherwise); },
      [&](const Loop& op) { add(op); },
      [](const Deliver&) {},
      [](const Destination&) {},
  };
  for (const Instruction& instruction : plan_[body]) std::visit(addOne, instruction);
}

}  // namespace pipec::codegen
