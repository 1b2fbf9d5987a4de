#include "compiler/codegen/gpu/Packer.h"

#include <map>

namespace pipec::codegen {

Packer::Packer(GpuEmitter& k, const Evaluator& scope, const Schedule& schedule, const ir::Block& stores, Pointer memory)
    : k_(k), memory_(memory) {
  int64_t offset = 0;
  for (const ir::Stmt* stmt : stores) {
    columns_.push_back({*stmt->as<ir::Store>(), scope.column(stmt->results[0]), offset});
    offset += schedule.spanItems() * bytesOf(columns_.back().column.items.item);
  }
}

void Packer::stage(std::span<const Span::Item> run, Value rank) const {
  // Columns of one width share their address arithmetic.
  std::map<int, Pointer> cursorByWidth;
  for (const Staged& staged : columns_) {
    const int width = bytesOf(staged.column.items.item);
    cursorByWidth.try_emplace(width, memory_ + (rank * width));
  }
  for (const Span::Item& item : run) {
    const Value kept = item.values[columns_[0].store.guard];
    k_.when(kept, [&] {
      for (const auto& [store, column, offset] : columns_) {
        const Scalar type = column.items.item;
        k_.store((cursorByWidth.at(bytesOf(type)) + offset).as(type), item.values[store.item]);
      }
    });
    for (auto& [width, cursor] : cursorByWidth) cursor = select(kept, cursor + width, cursor);
  }
}

void Packer::flush(Value first, Value count) const {
  Value room = count.to(Scalar::I64);
  for (const Staged& staged : columns_) room = min(room, staged.column.capacity - first);
  k_.syncWarp();
  k_.loop(k_.lane(), max(room, 0).to(Scalar::U32), kWarpSize, [&](Value rank) {
    for (const auto& [store, column, offset] : columns_) {
      const Value item = k_.load((memory_ + offset).as(column.items.item) + rank);
      k_.store(column.items + first + rank, item);
    }
  });
  k_.syncWarp();
}

}  // namespace pipec::codegen
