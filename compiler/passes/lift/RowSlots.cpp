#include "compiler/passes/lift/RowSlots.h"

namespace pipec::passes::lift {

using namespace ir;

RowSlots::RowSlots(const RowCode& code, const Stmt& pass, Value count, const Values& into)
    : flat_(code, count, pass), buffers_(flat_.gather(into)) {}

void RowSlots::redirect(const ViewReader& row, Node& node) const {
  Builder& b = flat_.code().builder();
  const auto move = [&](auto& write) {
    // A stray write must not reach the next row.
    const Value inside = b.compute(Op::Lt, {b.cast(Scalar::U64, write.index), b.cast(Scalar::U64, write.slots)});
    write.guard = b.compute(Op::And, {write.guard, inside});
    write.index = b.compute(Op::Add, {flat_.startOf(row), write.index});
    write.slots = flat_.lengths().total;
  };
  if (auto* store = std::get_if<Store>(&node)) {
    move(*store);
    store->into = buffers_[0];
  } else if (auto* accumulate = std::get_if<Accumulate>(&node)) {
    move(*accumulate);
    accumulate->into = buffers_;
  }
}

std::map<const Stmt*, RowSlots> slotsOf(const RowCode& code, const Stmt& pass) {
  std::map<const Stmt*, RowSlots> slots;
  for (const Stmt* stmt : pass.regions[0]->body) {
    if (const auto* store = stmt->as<Store>(); store && store->into) {
      slots.try_emplace(stmt, code, pass, store->slots, Values{store->into});
    } else if (const auto* accumulate = stmt->as<Accumulate>()) {
      slots.try_emplace(stmt, code, pass, accumulate->slots, accumulate->into);
    }
  }
  return slots;
}

}  // namespace pipec::passes::lift
