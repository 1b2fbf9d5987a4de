#include "compiler/codegen/Slots.h"

#include <algorithm>

#include "compiler/ir/Monoid.h"

namespace pipec::codegen {
namespace {

constexpr int64_t kAlignment = sizeof(Word);

int64_t mostSlotsOf(const ir::Module& module, const ir::Accumulate& node) {
  return std::clamp<int64_t>(module.boundsOf(node.slots).most, 0, ir::kMaxTableBytes);
}

}  // namespace

ir::Block accumulatesOf(const ir::Module& module, const ir::Region& body, bool atomic) {
  ir::Block found = body.body;
  std::erase_if(found, [&](const ir::Stmt* stmt) {
    return !stmt->is<ir::Accumulate>() || ir::isAtomic(module, *stmt->as<ir::Accumulate>()) != atomic;
  });
  return found;
}

std::vector<ir::Block> bySlot(const ir::Block& accumulates) {
  const auto slotOf = [](const ir::Block& set) {
    return std::pair(set[0]->as<ir::Accumulate>()->index, set[0]->as<ir::Accumulate>()->slots);
  };
  std::vector<ir::Block> sets;
  for (const ir::Stmt* stmt : accumulates) {
    const auto set = std::ranges::find(sets, slotOf({stmt}), slotOf);
    (set == sets.end() ? sets.emplace_back() : *set).push_back(stmt);
  }
  return sets;
}

Slots::Slots(const Evaluator& scope, const ir::Stmt& stmt)
    : scope(scope),
      node(*stmt.as<ir::Accumulate>()),
      count(max(scope[node.slots], 0)),
      mostCount(mostSlotsOf(scope.module(), node)) {
  for (const ir::Value buffer : stmt.results) {
    result.fields.push_back(scope.column(buffer).items);
    count = min(count, scope.column(buffer).capacity);
  }
  if (const auto word = scope.module().constantOf(node.slots))
    constantCount = std::max<int64_t>(static_cast<int64_t>(*word), 0);
}

int64_t TablePool::bytesFor(const ir::Module& module, const ir::Region& body) {
  int64_t bytes = 0;
  for (const ir::Stmt* stmt : accumulatesOf(module, body, false)) {
    for (const ir::Value buffer : stmt->results)
      bytes += mostSlotsOf(module, *stmt->as<ir::Accumulate>()) * bytesOf(module.scalarOf(buffer));
  }
  return std::min(bytes, ir::kMaxTableBytes);
}

TablePool::TablePool(const Evaluator& scope, const ir::Region& body) {
  Value used = scope.emitter().i64(0);
  int64_t padding = 0;
  for (const ir::Stmt* stmt : accumulatesOf(scope.module(), body, false)) {
    const Slots& member = members_.emplace_back(scope, *stmt);
    Values& offsets = offsets_.emplace_back();
    for (const Pointer field : member.result.fields) {
      offsets.push_back(used);
      used = used + (groupsOf(member.count * bytesOf(field.item), kAlignment) * kAlignment);
      padding += kAlignment;
    }
  }
  bytes_ = (bytesFor(scope.module(), body) + padding) / kAlignment * kAlignment;
  // There can be too many slots only in a pass that has been switched off, or after a failed check.
  for (Slots& member : members_) member.count = select(used <= bytes_, member.count, 0);
}

FieldArrays TablePool::tableOf(const Slots& member, Pointer pool) const {
  const Values& offsets = offsets_[&member - members_.data()];
  FieldArrays table;
  for (size_t i = 0; i < offsets.size(); ++i)
    table.fields.push_back((pool.as(Scalar::U8) + offsets[i]).as(member.result.fields[i].item));
  return table;
}

}  // namespace pipec::codegen
