#include "compiler/codegen/ThreadMemory.h"

#include <utility>

namespace pipec::codegen {
namespace {

/// More than any heap has, but so few that the demands of all threads cannot wrap.
constexpr int64_t kMostItems = int64_t{1} << 38;
/// Of what the heap hands out, so that no two threads share a line of the cache.
constexpr int64_t kHeapAlignment = 128;

}  // namespace

ThreadMemory::ThreadMemory(const Evaluator& scope, plan::OwnMemory plan)
    : k_(scope.emitter()), plan_(std::move(plan)), starved_(k_.boolean(false)) {
  for (const plan::Area& area : plan_.areas->list) {
    State& state = states_.emplace_back(State{Var(k_.i64(0))});
    if (area.local) {
      const int64_t items = *area.local * area.halves;
      state.fixed = {k_.localArray(area.item, items), k_.i64(items)};
    } else if (area.given) {
      state.fixed = scope.column(area.given);
    }
  }
  if (plan_.device) findRooms(*plan_.device);
}

void ThreadMemory::findRooms(const plan::DeviceMemory& device) {
  const int64_t lanes = k_.warpSize();
  std::vector<std::pair<size_t, Value>> rooms;
  Value threadBytes = k_.i64(0);
  for (const auto [i, area] : llvm::enumerate(plan_.areas->list)) {
    if (!area.isInDeviceMemory()) continue;
    rooms.emplace_back(i, argumentOf(k_, device.rooms[rooms.size()]));
    threadBytes = threadBytes + (rooms.back().second * bytesOf(area.item));
  }
  const Value thread = k_.thread().to(Scalar::I64);
  const Value lane = thread & (lanes - 1);
  const Value firstOfWarp = (k_.block() * argumentOf(k_, device.threads)) + (thread - lane);
  Value start = argumentOf(k_, device.roomAddress) + (firstOfWarp * threadBytes);
  for (const auto& [area, items] : rooms) {
    const int64_t bytes = bytesOf(plan_.areas->list[area].item);
    const Value address = start + (lane * bytes);
    states_[area].stretch = {address, items, Var(address), Var(k_.i64(0)), Var(address), Var(k_.i64(bytes))};
    start = start + (items * (lanes * bytes));
  }
}

Column ThreadMemory::columnOf(size_t area) const {
  const State& state = states_[area];
  if (!state.stretch) return state.fixed.value();
  const plan::Area& about = plan_.areas->list[area];
  const Pointer items = k_.globalArray(about.item, state.stretch->address.get());
  Column column{items, state.count.get() * about.halves};
  if (k_.warpSize() > 1) column.stride = state.stretch->stride.get();
  return column;
}

void ThreadMemory::enter(const Evaluator& scope, const ir::Stmt& stmt) const {
  const auto found = plan_.areas->before.find(&stmt);
  if (found == plan_.areas->before.end()) return;
  for (const plan::Placement& placement : found->second) place(scope, placement);
}

void ThreadMemory::leave(const Evaluator& scope, const ir::Region& region) const {
  const auto found = plan_.areas->after.find(&region);
  if (found == plan_.areas->after.end()) return;
  for (const plan::Placement& placement : found->second) place(scope, placement);
}

void ThreadMemory::place(const Evaluator& scope, const plan::Placement& placement) const {
  std::optional<Column> source;
  Value count = k_.i64(0);
  if (placement.sourceArea) {
    source = columnOf(*placement.sourceArea);
    count = states_[*placement.sourceArea].count.get();
  } else if (placement.sourceBuffer && !scope.module().constantOf(placement.sourceBuffer)) {
    source = scope.column(placement.sourceBuffer);
    count = source->capacity;
  }
  reserve(scope, placement.area, placement.size ? scope[placement.size] : count);
  if (!source) return;
  const Column target = columnOf(placement.area);
  k_.loop(k_.i64(0), states_[placement.area].count.get(), 1,
          [&](Value i) { k_.store(target.placeOf(i), source->load(i, Access::Plain)); });
}

void ThreadMemory::reserve(const Evaluator& scope, size_t area, Value count) const {
  const plan::Area& about = plan_.areas->list[area];
  const State& state = states_[area];
  state.count.set(min(max(count, 0), about.local.value_or(kMostItems)));
  if (!state.stretch) return;

  const Stretch& stretch = *state.stretch;
  const int64_t bytes = bytesOf(about.item);
  const Value items = state.count.get() * about.halves;
  stretch.address.set(stretch.roomAddress);
  stretch.stride.set(k_.i64(k_.warpSize() * bytes));
  k_.rarely(items > stretch.roomItems, [&] {
    starved_.set(scope.runHasFailed());
    k_.when((!isStarved()) & (items > stretch.heapItems.get()), [&] { grow(stretch, items, bytes); });
    state.count.set(select(isStarved(), k_.i64(0), state.count.get()));
    stretch.address.set(stretch.heapAddress.get());
    stretch.stride.set(k_.i64(bytes));
  });
}

// Nothing is given back, so a thread at least doubles what it has.
void ThreadMemory::grow(const Stretch& stretch, Value items, int64_t itemBytes) const {
  const plan::DeviceMemory& device = plan_.device.value();
  const Value wanted = max(items, stretch.heapItems.get() * 2);
  const Value bytes = ((wanted * itemBytes) + (kHeapAlignment - 1)) & -kHeapAlignment;
  const Value start = k_.atomic(ir::Op::Add, slotOf(k_, device.demand).as(Scalar::I64), bytes);
  starved_.set(start + bytes > argumentOf(k_, device.heapBytes));
  k_.branch(
      isStarved(),
      // A thread that later hears this one's totals must know not to check them.
      [&] { k_.fence(); },
      [&] {
        stretch.heapAddress.set(argumentOf(k_, device.heapAddress) + start);
        stretch.heapItems.set(wanted);
      });
}

Value ThreadMemory::heapRanOut() const {
  const plan::DeviceMemory& device = plan_.device.value();
  return k_.load(slotOf(k_, device.demand).as(Scalar::I64), Access::Shared) > argumentOf(k_, device.heapBytes);
}

}  // namespace pipec::codegen
